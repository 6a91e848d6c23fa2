// What a node knows of its cluster. It has this at hand also when there is no leader.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/commands/result.hpp"

namespace haricot::server {

enum class NodeRole : std::uint8_t {
  /// It is reading the log, and cannot lead yet. It serves clients all the same.
  loading,
  follower,
  leader,
  /// The leader no longer hears from it, and will soon give it up.
  lost,
};

struct NodeStatus {
  std::string name;
  /// Its peer port.
  std::string address;
  std::string version;
  NodeRole role = NodeRole::loading;
  /// Entries of the log that its copy of the queue lacks.
  std::uint64_t lag = 0;
  /// Its clients' connections.
  std::uint64_t connections = 0;

  static void fields(auto& self, auto field) {
    field(1, self.name);
    field(2, self.address);
    field(3, self.version);
    field(4, self.role);
    field(5, self.lag);
    field(6, self.connections);
  }
};

struct EtcdStatus {
  /// As in `--etcd`.
  std::string url;
  /// Why it is not healthy. Empty if it answers, knows a leader and has no alarm.
  std::string error;
  /// The rest are from its last answer, and empty or 0 before the first.
  std::string version;
  bool is_leader = false;
  std::uint64_t database_bytes = 0;
  /// Before 3.6 etcd does not tell, and this is its default.
  std::uint64_t quota_bytes = 0;
};

struct ClusterStatus {
  /// `--cluster` and `--node`.
  std::string name;
  std::string node;
  /// Empty unless this node hears from a leader that can commit.
  std::string leader;
  /// How many times a node has taken the lead.
  std::uint64_t term = 0;
  /// What counts toward `--cluster-max-bytes`, that limit, and the size of the log in etcd.
  std::uint64_t bytes = 0;
  std::uint64_t max_bytes = 0;
  std::uint64_t log_bytes = 0;
  /// Why the leader would refuse a put of a usual size, if it would.
  std::optional<Refusal> obstacle;
  /// By name. Without a leader, only this node.
  std::vector<NodeStatus> nodes;
  std::vector<EtcdStatus> etcd;
};

}  // namespace haricot::server
