// The one grammar for sizes in bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace haricot::protocol {

/// A whole number of bytes, or of K, M, G or T, up to `INT64_MAX` bytes. Letter case is ignored,
/// and `K`, `KB`, `Ki` and `KiB` all mean 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace haricot::protocol
