// Where the server listens and whom it lets in, as flags give them.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/address.hpp"

namespace haricot::server {

enum class Service : std::uint8_t { queue, http, peer };

/// How the connections of a listener are served.
struct ListenerKind {
  Service service = Service::queue;
  bool tls = false;

  bool operator==(const ListenerKind&) const = default;
};

struct ListenAddress {
  ListenerKind kind;
  /// An IP address, a host name, or `unix:PATH`.
  std::string host;
  std::uint16_t port = 0;

  /// Takes `HOST:PORT`, `tls:HOST:PORT` or `unix:PATH`. An IPv6 host is in brackets.
  static std::optional<ListenAddress> parse(std::string_view text, Service service);

  /// Without the brackets of an IPv6 address.
  std::string bare_host() const;

  bool operator==(const ListenAddress&) const = default;
};

using protocol::unix_prefix;

/// A block of IP addresses. IPv4 ones are kept in their IPv6 form, `::ffff:a.b.c.d`, so that a
/// client matches whichever kind of socket it came through.
class Network {
 public:
  /// Takes `ADDRESS/BITS`, or one address.
  static std::optional<Network> parse(std::string_view text);

  /// Of one IP address.
  static Network of(const sockaddr& address);

  /// False for an address that is not IP.
  bool contains(const sockaddr& address) const;

  bool operator==(const Network&) const = default;

 private:
  using Bytes = std::array<unsigned char, 16>;

  Bytes bytes_{};
  unsigned bits_ = 0;
};

/// Whether only this machine can reach the address: it is loopback, or a Unix socket's.
bool is_local(const sockaddr& address);

}  // namespace haricot::server
