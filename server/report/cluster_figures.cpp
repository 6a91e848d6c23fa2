// The tables for a cluster, one of its nodes, and a member of its etcd.
#include <algorithm>

#include "server/report/figures.hpp"

namespace haricot::server {
namespace {

figure::Text word(std::string_view text) {
  return {std::string(text), figure::Text::Quoting::never};
}

std::uint64_t one_if(bool condition) {
  return condition ? 1 : 0;
}

Figure<ClusterStatus> nodes_that_are(NodeRole role) {
  return {"",
          "",
          {"haricot_cluster_nodes", "Nodes that this node knows of",
           "role=\"" + std::string(name_of(role)) + '"'},
          [role](const ClusterStatus& cluster) {
            return static_cast<std::uint64_t>(
                std::ranges::count(cluster.nodes, role, &NodeStatus::role));
          }};
}

}  // namespace

std::string_view name_of(NodeRole role) {
  constexpr std::array<std::string_view, 4> names = {"loading", "follower", "leader", "lost"};
  // A later release may have more.
  const auto index = static_cast<std::size_t>(role);
  return index < names.size() ? names[index] : "follower";
}

// clang-format off
std::span<const Figure<ClusterStatus>> cluster_figures() {
  using figure::Text;
  using Of = const ClusterStatus&;
  static const std::vector<Figure<ClusterStatus>> table = {
      {"name", "name", {}, [](Of c) { return Text{c.name}; }},
      {"node", "node", {}, [](Of c) { return Text{c.node}; }},
      {"leader", "leader", {}, [](Of c) { return Text{c.leader}; }},
      {"term", "term", {"haricot_cluster_term", "How many times a node has taken the lead"},
       [](Of c) { return c.term; }},
      {"bytes", "bytes", {"haricot_cluster_used_bytes", "What counts toward --cluster-max-bytes"},
       [](Of c) { return c.bytes; }},
      {"max-bytes", "max_bytes", {"haricot_cluster_limit_bytes", "The value of --cluster-max-bytes"},
       [](Of c) { return c.max_bytes; }},
      {"log-bytes", "log_bytes", {"haricot_cluster_log_bytes", "Size of the log in etcd"},
       [](Of c) { return c.log_bytes; }},
      {"", "", {"haricot_cluster_has_leader", "1 while this node hears from a leader that can commit"},
       [](Of c) { return one_if(!c.leader.empty()); }},
      {"", "", {"haricot_cluster_is_leader", "1 while this node is that leader"},
       [](Of c) { return one_if(c.leader == c.node); }},
      nodes_that_are(NodeRole::leader),
      nodes_that_are(NodeRole::follower),
      nodes_that_are(NodeRole::loading),
      nodes_that_are(NodeRole::lost),
  };
  return table;
}

std::span<const Figure<NodeStatus>> node_figures() {
  using figure::Text;
  using Of = const NodeStatus&;
  static const std::vector<Figure<NodeStatus>> table = {
      {"name", "name", {}, [](Of n) { return Text{n.name}; }},
      {"role", "role", {}, [](Of n) { return word(name_of(n.role)); }},
      {"address", "address", {}, [](Of n) { return Text{n.address}; }},
      {"version", "version", {}, [](Of n) { return Text{n.version}; }},
      {"lag", "lag", {"haricot_cluster_node_lag_entries", "Entries of the log that the node lacks"},
       [](Of n) { return n.lag; }},
      {"connections", "connections",
       {"haricot_cluster_node_connections", "Open connections at the node, HTTP aside"},
       [](Of n) { return n.connections; }},
  };
  return table;
}

std::span<const Figure<EtcdStatus>> etcd_figures() {
  using figure::Text;
  using Of = const EtcdStatus&;
  static const std::vector<Figure<EtcdStatus>> table = {
      {"url", "url", {}, [](Of e) { return Text{e.url}; }},
      {"health", "health", {}, [](Of e) { return word(e.error.empty() ? "healthy" : "unhealthy"); }},
      {"role", "role", {}, [](Of e) { return word(e.is_leader ? "leader" : "follower"); }},
      {"version", "version", {}, [](Of e) { return Text{e.version}; }},
      {"database-bytes", "database_bytes", {"haricot_etcd_database_bytes", "Size of the member's database"},
       [](Of e) { return e.database_bytes; }},
      {"quota-bytes", "quota_bytes", {"haricot_etcd_quota_bytes", "The size at which the member takes no writes"},
       [](Of e) { return e.quota_bytes; }},
      {"error", "error", {}, [](Of e) { return Text{e.error}; }},
      {"", "", {"haricot_etcd_healthy", "1 while the member answers, knows a leader and has no alarm"},
       [](Of e) { return one_if(e.error.empty()); }},
  };
  return table;
}
// clang-format on

}  // namespace haricot::server
