// Where a server is, read from the text that people type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace haricot::client {

struct Address {
  enum class Transport : std::uint8_t { tcp, tls, unix_socket };

  /// Throws `Error` for text that is no address.
  static Address parse(std::string_view typed);

  /// What tubes are hashed with. It leaves out `tls:`, so that turning TLS on moves no tube.
  std::string name() const;

  Transport transport = Transport::tcp;
  /// In lower case and without brackets, or the path of a Unix socket.
  std::string host;
  std::uint16_t port = 11300;
  /// The one spelling of this address.
  std::string text;
};

}  // namespace haricot::client
