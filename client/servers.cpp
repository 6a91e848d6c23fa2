#include "haricot/servers.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "client/connection.hpp"

namespace haricot {
namespace {

using Score = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const std::vector<client::Address>& nodes_of(Client& server) {
  return client::Connection::of(server).nodes().addresses();
}

/// A cluster goes by its first node, so that its other nodes can change without moving a tube.
std::string hashed_name(Client& server) {
  return nodes_of(server).front().name();
}

/// One queue under two spellings would be counted, listed and dumped twice.
void refuse_overlap(Client& one, Client& other) {
  for (const client::Address& node : nodes_of(one)) {
    const auto twin = std::ranges::find(nodes_of(other), node.name(), &client::Address::name);
    if (twin != nodes_of(other).end()) {
      throw Error(Error::Kind::bad_argument,
                  twin->text != node.text
                      ? node.name() + " is listed both with and without TLS; keep one"
                      : fmt::format("{} is in both {} and {}; keep one", node.name(), one.address(),
                                    other.address()));
    }
  }
}

/// This must never change, because other programs compute the same score to find a tube. See
/// docs/several-servers.md.
Score score(Client& server, std::string_view tube) {
  const std::string text = hashed_name(server).append(" ").append(tube);
  Score digest;
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

}  // namespace

Servers::Servers(const std::vector<std::string>& addresses, const ClientOptions& options) {
  if (addresses.empty()) {
    throw Error(Error::Kind::bad_argument, "the list of servers is empty");
  }
  for (const std::string& address : addresses) {
    Client server(address, options);
    if (std::ranges::count(clients_, server.address(), &Client::address) == 0) {
      for (Client& earlier : clients_) {
        refuse_overlap(earlier, server);
      }
      clients_.push_back(std::move(server));
    }
  }
}

Client& Servers::for_tube(std::string_view tube) {
  return *std::ranges::max_element(clients_, {}, [&](Client& each) { return score(each, tube); });
}

}  // namespace haricot
