#include "haricot/servers.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "client/connection.hpp"

namespace haricot {
namespace {

using Score = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hashed_name(Client& server) {
  return client::Connection::of(server).address().name();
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
    const auto twin = std::ranges::find(clients_, hashed_name(server), hashed_name);
    if (twin == clients_.end()) {
      clients_.push_back(std::move(server));
    } else if (twin->address() != server.address()) {
      throw Error(Error::Kind::bad_argument,
                  hashed_name(server) + " is listed both with and without TLS; keep one");
    }
  }
}

Client& Servers::for_tube(std::string_view tube) {
  return *std::ranges::max_element(clients_, {}, [&](Client& each) { return score(each, tube); });
}

}  // namespace haricot
