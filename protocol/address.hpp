// The one grammar for addresses: `HOST:PORT`, `[IPV6]:PORT`, `tls:HOST:PORT` and `unix:PATH`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

namespace haricot::protocol {

inline constexpr std::uint16_t default_port = 11300;
inline constexpr std::string_view unix_prefix = "unix:";

enum class Transport : std::uint8_t { tcp, tls, unix_socket };

struct Address {
  Transport transport = Transport::tcp;
  /// The host as it was typed, with any brackets, or a Unix socket's path. It points into the text.
  std::string_view host;
  /// 0 for a Unix socket.
  std::uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

enum class AddressError : std::uint8_t { bad_host, bad_port, bad_path };

/// An address to connect to. Its port may be left out for `default_port`, and may not be 0.
std::variant<Address, AddressError> parse_connect_address(std::string_view text);

/// An address to listen on. It must have a port, and 0 lets the system pick one. The host or path
/// is checked only for its form, because binding to it gives a more exact error.
std::optional<Address> parse_listen_address(std::string_view text);

/// `[::1]` gives `::1`. A host that has no brackets is unchanged.
std::string_view without_brackets(std::string_view host);

}  // namespace haricot::protocol
