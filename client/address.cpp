#include "client/address.hpp"

#include <sys/un.h>

#include <fmt/format.h>

#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/words.hpp"

namespace haricot::client {
namespace {

constexpr std::string_view forms = "write HOST:PORT, [IPV6]:PORT, tls:HOST:PORT or unix:PATH";

[[noreturn]] void reject(std::string_view typed, std::string_view advice) {
  throw Error(Error::Kind::bad_argument,
              fmt::format("{} is no server address: {}", quoted(typed), advice));
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = protocol::is_word(text.substr(0, prefix.size()), prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

bool is_host(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](char c) {
    return protocol::is_letter(c) || protocol::is_digit(c) ||
           std::string_view(".-_:%").find(c) != std::string_view::npos;
  });
}

}  // namespace

Address Address::parse(std::string_view typed) {
  std::string_view rest = trimmed(typed);
  Address address;
  if (take_prefix(rest, "unix:")) {
    if (rest.empty() || rest.size() >= sizeof(sockaddr_un::sun_path)) {
      reject(typed, "a socket's path has 1 to 107 bytes");
    }
    address.transport = Transport::unix_socket;
    address.host = rest;
    address.text = address.name();
    return address;
  }

  const bool secure = take_prefix(rest, "tls:");
  const bool bracketed = take_prefix(rest, "[");
  const std::string_view host = rest.substr(0, rest.find(bracketed ? ']' : ':'));
  rest.remove_prefix(host.size());
  if (!is_host(host) || (bracketed && !take_prefix(rest, "]"))) {
    reject(typed, forms);
  }
  if (!rest.empty()) {
    const bool has_colon = take_prefix(rest, ":");
    address.port = protocol::parse_number<std::uint16_t>(rest).value_or(0);
    if (!has_colon || address.port == 0) {
      reject(typed, fmt::format("{}, with a port from 1 to 65535", forms));
    }
  }
  address.transport = secure ? Transport::tls : Transport::tcp;
  address.host = lowered(host);
  address.text = (secure ? "tls:" : "") + address.name();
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
