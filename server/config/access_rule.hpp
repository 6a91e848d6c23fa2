// One `[[access]]` table of the config file: whom it knows, and what it gives them.
#pragma once

#include <sys/types.h>

#include "server/commands/permit.hpp"
#include "server/config/address.hpp"
#include "server/config/config_entry.hpp"

namespace haricot::server {

/// One of a rule's `listeners`. It is held against the address that a client has connected to.
struct LocalAddress {
  /// Empty unless it is a Unix socket.
  std::string path;
  /// Empty for any address.
  std::vector<Network> hosts;
  std::uint16_t port = 0;
  bool needs_tls = false;

  bool operator==(const LocalAddress&) const = default;
};

/// A list that is empty was not given.
struct AccessRule {
  Rights rights;
  std::vector<Network> networks;
  std::vector<LocalAddress> listeners;
  std::vector<std::string> certificates;
  std::vector<uid_t> users;
  std::string token_file;
  /// The start of a message about it: its file and its line.
  std::string origin;

  bool knows_everyone() const {
    return networks.empty() && listeners.empty() && certificates.empty() && users.empty() &&
           token_file.empty();
  }
  bool operator==(const AccessRule&) const = default;
};

/// Throws `BadUsage`.
std::vector<AccessRule> read_access_rules(const std::vector<ConfigTable>& tables);

}  // namespace haricot::server
