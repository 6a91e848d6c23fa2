// Several independent servers, among which a tube's name picks one by rendezvous hashing.
#pragma once

#include "haricot/client.hpp"

namespace haricot {

/// For one thread at a time. A server is connected to only when its client is called.
class Servers {
 public:
  /// The order does not matter, and a repeated server counts once. An entry may be a cluster's
  /// nodes, which hash as the first of them.
  explicit Servers(const std::vector<std::string>& addresses, const ClientOptions& options = {});

  /// The tube's server, whether it is up or not.
  Client& for_tube(std::string_view tube);

  std::span<Client> all() { return clients_; }

 private:
  std::vector<Client> clients_;
};

}  // namespace haricot
