// What a node reads from files in order to reach etcd and the other nodes.
#pragma once

#include "server/net/tls.hpp"

namespace haricot::server::cluster {

struct Credentials {
  /// It is there if any URL has https.
  std::optional<TlsClient> etcd_tls;
  /// Empty for no login.
  std::string user;
  std::string password;
  /// Without `--peer-ca` it is left to the first dial that needs it, as reading the system's
  /// authorities is slow.
  std::optional<TlsClient> peer_tls;
};

/// Throws `BadUsage`, naming the file.
Credentials load_credentials(const ClusterOptions& options);

}  // namespace haricot::server::cluster
