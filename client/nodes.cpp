#include "client/nodes.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/words.hpp"

namespace haricot::client {
namespace {

/// A socket's path may have a `+` in it, so it takes all the rest of the text.
std::string_view take_address(std::string_view& list) {
  list = trimmed(list);
  return protocol::is_word(list.substr(0, protocol::unix_prefix.size()), protocol::unix_prefix)
             ? std::exchange(list, {})
             : protocol::take_until(list, '+');
}

}  // namespace

Nodes Nodes::parse(std::string_view typed) {
  std::vector<Address> addresses;
  for (std::string_view rest = typed; !rest.empty();) {
    if (const std::string_view text = take_address(rest); !text.empty()) {
      Address address = Address::parse(text);
      if (std::ranges::count(addresses, address.text, &Address::text) == 0) {
        addresses.push_back(std::move(address));
      }
    }
  }
  if (addresses.empty()) {
    // This throws, with the forms that an address may have.
    Address::parse(typed);
  }
  const auto has = [&](Address::Transport transport) {
    return std::ranges::count(addresses, transport, &Address::transport) > 0;
  };
  // Whoever writes `tls:q1+q2` must not go on in the clear when q1 is lost.
  if (has(Address::Transport::tls) && has(Address::Transport::tcp)) {
    throw Error(Error::Kind::bad_argument,
                fmt::format("{} has nodes with and without TLS; write tls: before each, or none",
                            quoted(typed)));
  }
  return Nodes(std::move(addresses));
}

Nodes::Nodes(std::vector<Address> addresses)
    : addresses_(std::move(addresses)), silences_(addresses_.size()) {
  for (const Address& address : addresses_) {
    text_.append(text_.empty() ? "" : "+").append(address.text);
  }
}

void Nodes::note_loss(std::size_t node) {
  if (preferred_ == node) {
    preferred_ = (node + 1) % size();
  }
}

}  // namespace haricot::client
