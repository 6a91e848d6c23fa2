// The rights that an access rule can give, and what a command needs of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace haricot::protocol {

/// One bit for each right. Nodes tell each other these values.
using RightSet = std::uint8_t;

namespace right {
inline constexpr RightSet put = 1U << 0;
inline constexpr RightSet work = 1U << 1;
inline constexpr RightSet inspect = 1U << 2;
/// A client that has it is given all the others too.
inline constexpr RightSet operate = 1U << 3;
inline constexpr RightSet any = put | work | inspect | operate;

/// By bit.
inline constexpr auto names =
    std::to_array<std::string_view>({"put", "work", "inspect", "operate"});
}  // namespace right

/// A column of the command table.
struct Need {
  /// What the right must be on.
  enum class On : std::uint8_t {
    /// Every client is answered, though perhaps only about its own tubes.
    nothing,
    /// The command keeps to the client's tubes by itself.
    own_tubes,
    /// The used tube, or the one that `tube=` names.
    used_tube,
    /// The tube that is named, which is not found if it is hidden. `*` is the client's own tubes.
    tube,
    /// The tube or pattern that is named, which need not exist.
    name,
    /// The tube of the live or finished job that is named.
    job,
    /// The tube of the schedule that is named.
    schedule,
    /// `*`.
    server,
  };

  /// One of these is enough.
  RightSet rights = right::any;
  On on = On::nothing;
};

}  // namespace haricot::protocol
