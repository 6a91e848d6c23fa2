#include "server/config/address.hpp"

#include <arpa/inet.h>

#include <cstring>

#include "protocol/words.hpp"

namespace haricot::server {
namespace {

constexpr std::array<unsigned char, 16> mapped_ipv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr std::size_t ipv4_offset = 12;

}  // namespace

std::optional<ListenAddress> ListenAddress::parse(std::string_view text, Service service) {
  const auto address = protocol::parse_listen_address(text);
  if (!address) {
    return std::nullopt;
  }
  const bool is_unix = address->transport == protocol::Transport::unix_socket;
  return ListenAddress{{service, address->transport == protocol::Transport::tls},
                       std::string(is_unix ? unix_prefix : "").append(address->host),
                       address->port};
}

std::string ListenAddress::bare_host() const {
  return std::string(protocol::without_brackets(host));
}

std::optional<Network> Network::parse(std::string_view text) {
  const bool has_bits = text.find('/') != std::string_view::npos;
  const std::string address(protocol::take_until(text, '/'));
  Network network;
  network.bytes_ = mapped_ipv4;
  const bool is_ipv4 = inet_pton(AF_INET, address.c_str(), &network.bytes_[ipv4_offset]) == 1;
  if (!is_ipv4 && inet_pton(AF_INET6, address.c_str(), network.bytes_.data()) != 1) {
    return std::nullopt;
  }
  const unsigned width = is_ipv4 ? 32 : 128;
  const auto bits = has_bits ? protocol::parse_number<unsigned>(text) : width;
  if (!bits || *bits > width) {
    return std::nullopt;
  }
  network.bits_ = 128 - width + *bits;
  return network;
}

Network Network::of(const sockaddr& address) {
  Network network;
  network.bytes_ = mapped_ipv4;
  network.bits_ = 128;
  if (address.sa_family == AF_INET) {
    std::memcpy(&network.bytes_[ipv4_offset],
                &reinterpret_cast<const sockaddr_in&>(address).sin_addr, 4);
  } else {
    std::memcpy(network.bytes_.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
                16);
  }
  return network;
}

bool Network::contains(const sockaddr& address) const {
  if (address.sa_family != AF_INET && address.sa_family != AF_INET6) {
    return false;
  }
  const Bytes other = of(address).bytes_;
  const std::size_t whole = bits_ / 8;
  return std::memcmp(other.data(), bytes_.data(), whole) == 0 &&
         (bits_ % 8 == 0 || (other[whole] ^ bytes_[whole]) >> (8 - bits_ % 8) == 0);
}

bool is_local(const sockaddr& address) {
  return address.sa_family == AF_UNIX || Network::parse("127.0.0.0/8")->contains(address) ||
         Network::parse("::1")->contains(address);
}

}  // namespace haricot::server
