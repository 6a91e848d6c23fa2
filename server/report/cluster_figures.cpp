// The tables for a cluster, one of its nodes, and a member of its etcd.
#include "server/report/figures.hpp"

namespace haricot::server {
namespace {

figure::Text word(std::string_view text) {
  return {std::string(text), figure::Text::Quoting::never};
}

std::string_view role_name(NodeRole role) {
  constexpr std::array<std::string_view, 4> names = {"loading", "follower", "leader", "lost"};
  // A later release may have more.
  const auto index = static_cast<std::size_t>(role);
  return index < names.size() ? names[index] : "follower";
}

}  // namespace

// clang-format off
std::span<const Figure<ClusterStatus>> cluster_figures() {
  using figure::Text;
  using Of = const ClusterStatus&;
  static const std::vector<Figure<ClusterStatus>> table = {
      {"name", "name", {}, [](Of c) { return Text{c.name}; }},
      {"node", "node", {}, [](Of c) { return Text{c.node}; }},
      {"leader", "leader", {}, [](Of c) { return Text{c.leader}; }},
      {"term", "term", {}, [](Of c) { return c.term; }},
      {"bytes", "bytes", {}, [](Of c) { return c.bytes; }},
      {"max-bytes", "max_bytes", {}, [](Of c) { return c.max_bytes; }},
      {"log-bytes", "log_bytes", {}, [](Of c) { return c.log_bytes; }},
  };
  return table;
}

std::span<const Figure<NodeStatus>> node_figures() {
  using figure::Text;
  using Of = const NodeStatus&;
  static const std::vector<Figure<NodeStatus>> table = {
      {"name", "name", {}, [](Of n) { return Text{n.name}; }},
      {"role", "role", {}, [](Of n) { return word(role_name(n.role)); }},
      {"address", "address", {}, [](Of n) { return Text{n.address}; }},
      {"version", "version", {}, [](Of n) { return Text{n.version}; }},
      {"lag", "lag", {}, [](Of n) { return n.lag; }},
      {"connections", "connections", {}, [](Of n) { return n.connections; }},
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
      {"database-bytes", "database_bytes", {}, [](Of e) { return e.database_bytes; }},
      {"quota-bytes", "quota_bytes", {}, [](Of e) { return e.quota_bytes; }},
      {"error", "error", {}, [](Of e) { return Text{e.error}; }},
  };
  return table;
}
// clang-format on

}  // namespace haricot::server
