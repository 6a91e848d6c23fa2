// A server's address in canonical form, so that two spellings of it compare and hash alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/address.hpp"

namespace haricot::client {

struct Address {
  using Transport = protocol::Transport;

  /// Throws `Error` for text that is no address.
  static Address parse(std::string_view typed);

  /// The text that is hashed to pick a tube's server. It leaves out `tls:`, so that turning TLS on
  /// moves no tube.
  std::string name() const;

  Transport transport = Transport::tcp;
  /// In lower case and without brackets, or the path of a Unix socket.
  std::string host;
  std::uint16_t port = 0;
  /// The canonical spelling, with `tls:` or `unix:`.
  std::string text;
};

}  // namespace haricot::client
