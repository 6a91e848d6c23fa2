#include "protocol/address.hpp"

#include <sys/un.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

/// An address cut into its parts, none of which has been checked.
struct AddressParts {
  Transport transport = Transport::tcp;
  std::string_view host;
  std::optional<std::string_view> port;
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = is_word(text.substr(0, prefix.size()), prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

AddressParts split_address(std::string_view text) {
  if (take_prefix(text, unix_prefix)) {
    return {Transport::unix_socket, text};
  }
  const Transport transport = take_prefix(text, "tls:") ? Transport::tls : Transport::tcp;
  // Colons inside brackets belong to an IPv6 address.
  const std::size_t bracket = text.starts_with('[') ? text.rfind(']') : std::string_view::npos;
  const std::size_t colon = text.find(':', bracket == std::string_view::npos ? 0 : bracket);
  if (colon == std::string_view::npos) {
    return {transport, text};
  }
  return {transport, text.substr(0, colon), text.substr(colon + 1)};
}

bool is_bracketed(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']');
}

/// A name or an IP address. `%` comes before the zone of an IPv6 address.
bool is_host(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view(".-_:%").find(c) != std::string_view::npos;
  });
}

}  // namespace

std::variant<Address, AddressError> parse_connect_address(std::string_view text) {
  const AddressParts parts = split_address(text);
  if (parts.transport == Transport::unix_socket) {
    if (parts.host.empty() || parts.host.size() >= sizeof(sockaddr_un::sun_path)) {
      return AddressError::bad_path;
    }
    return Address{parts.transport, parts.host};
  }
  const std::string_view host =
      parts.host.starts_with('[') ? parts.host.substr(0, parts.host.find(']') + 1) : parts.host;
  if (!is_host(without_brackets(host))) {
    return AddressError::bad_host;
  }
  const auto port = parts.port ? parse_number<std::uint16_t>(*parts.port) : default_port;
  // Text straight after the bracket, as in `[::1]7`, is most likely a port without its colon.
  if (!port || *port == 0 || host != parts.host) {
    return AddressError::bad_port;
  }
  return Address{parts.transport, host, *port};
}

std::optional<Address> parse_listen_address(std::string_view text) {
  const AddressParts parts = split_address(text);
  if (parts.transport == Transport::unix_socket) {
    return Address{parts.transport, parts.host};
  }
  const auto port = parse_number<std::uint16_t>(parts.port.value_or(""));
  const bool is_plain = parts.host.find_first_of(":/ ") == std::string_view::npos;
  if (!port || parts.host.empty() || !(is_plain || is_bracketed(parts.host))) {
    return std::nullopt;
  }
  return Address{parts.transport, parts.host, *port};
}

std::string_view without_brackets(std::string_view host) {
  return is_bracketed(host) ? host.substr(1, host.size() - 2) : host;
}

}  // namespace haricot::protocol
