#include "client/address.hpp"

#include <fmt/format.h>

#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/words.hpp"

namespace haricot::client {
namespace {

std::string advice_for(protocol::AddressError error) {
  if (error == protocol::AddressError::bad_path) {
    return "a socket's path has 1 to 107 bytes";
  }
  const std::string forms = "write HOST:PORT, [IPV6]:PORT, tls:HOST:PORT or unix:PATH";
  return forms + (error == protocol::AddressError::bad_port ? ", with a port from 1 to 65535" : "");
}

}  // namespace

Address Address::parse(std::string_view typed) {
  const auto parsed = protocol::parse_connect_address(trimmed(typed));
  if (const auto* error = std::get_if<protocol::AddressError>(&parsed)) {
    throw Error(Error::Kind::bad_argument,
                fmt::format("{} is no server address: {}", quoted(typed), advice_for(*error)));
  }
  const auto& [transport, host, port] = std::get<protocol::Address>(parsed);
  Address address{transport,
                  transport == Transport::unix_socket
                      ? std::string(host)
                      : protocol::lowered(protocol::without_brackets(host)),
                  port};
  address.text = (transport == Transport::tls ? "tls:" : "") + address.name();
  return address;
}

std::string Address::name() const {
  if (transport == Transport::unix_socket) {
    return "unix:" + host;
  }
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace haricot::client
