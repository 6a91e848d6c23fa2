#include "tests/cluster/model/simulated_cluster.hpp"

namespace haricot::test {

// `routes` has a row for each node, with its routes to the nodes and then to the members.
SimulatedCluster::SimulatedCluster(std::size_t size, std::uint64_t seed) : timeline(seed) {
  while (routes.size() < size * (size + SimulatedEtcd::size)) {
    routes.emplace_back(timeline);
  }
  while (nodes.size() < size) {
    nodes.emplace_back(*this, nodes.size());
  }
}

void SimulatedCluster::start() {
  for (SimulatedNode& each : nodes) {
    if (!each.is_running()) {
      each.start();
    }
  }
  if (!run_until([&] { return is_settled(); })) {
    throw std::runtime_error("the nodes do not settle on a leader");
  }
}

void SimulatedCluster::run_for(Time time) {
  timeline.run_until([] { return false; }, time);
}

bool SimulatedCluster::run_until(const std::function<bool()>& done, Time limit) {
  return timeline.run_until(done, limit);
}

SimulatedNode* SimulatedCluster::find_leader() {
  SimulatedNode* latest = nullptr;
  for (SimulatedNode& each : nodes) {
    if (!each.is_frozen() && each.leads() &&
        (latest == nullptr || each.status().term > latest->status().term)) {
      latest = &each;
    }
  }
  return latest;
}

SimulatedNode& SimulatedCluster::leader() {
  if (!run_until([&] { return find_leader() != nullptr; })) {
    throw std::runtime_error("no node takes the lead");
  }
  return *find_leader();
}

SimulatedNode& SimulatedCluster::follower(std::size_t nth) {
  const SimulatedNode& leading = leader();
  for (SimulatedNode& each : nodes) {
    if (&each != &leading && each.is_running() && nth-- == 0) {
      return each;
    }
  }
  throw std::runtime_error("there are not so many followers");
}

bool SimulatedCluster::is_settled() {
  const SimulatedNode* leading = find_leader();
  if (leading == nullptr) {
    return false;
  }
  const server::ClusterStatus status = leading->status();
  return std::ranges::all_of(nodes, [&](const SimulatedNode& each) {
    const auto follows = [&](const server::NodeStatus& listed) {
      return listed.name == each.settings.node && listed.role == server::NodeRole::follower;
    };
    return &each == leading || !each.is_running() ||
           (each.status().leader == status.node && std::ranges::any_of(status.nodes, follows));
  });
}

ScriptedClient& SimulatedCluster::connect(SimulatedNode& node) {
  return clients_.emplace_back(timeline, dial(node, std::make_shared<SocketOwner>()));
}

std::unique_ptr<SimulatedLink> SimulatedCluster::dial(SimulatedNode& node,
                                                      std::shared_ptr<SocketOwner> owner) {
  return SimulatedLink::dial({timeline, loopback, std::move(owner),
                              fmt::format("127.0.0.1:{}", 4000 + connections_++),
                              node.host + ":11300", [&node] { return node.client_port(); }});
}

Route& SimulatedCluster::peer_route(std::size_t one, std::size_t other) {
  const std::size_t row = nodes.size() + SimulatedEtcd::size;
  return routes.at(std::min(one, other) * row + std::max(one, other));
}

Route& SimulatedCluster::etcd_route(std::size_t node, std::size_t member) {
  return routes.at(node * (nodes.size() + SimulatedEtcd::size) + nodes.size() + member);
}

void SimulatedCluster::cut_from_peers(const SimulatedNode& node, Route::State how) {
  for (std::size_t other = 0; other < nodes.size(); ++other) {
    if (other != node.index) {
      peer_route(node.index, other).set(how);
    }
  }
}

void SimulatedCluster::cut_from_etcd(const SimulatedNode& node, Route::State how) {
  for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
    etcd_route(node.index, member).set(how);
  }
}

void SimulatedCluster::cut_machine(std::size_t machine, Route::State how) {
  cut_from_peers(node(machine), how);
  for (std::size_t from = 0; from < nodes.size(); ++from) {
    for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
      if ((from == machine) != (member == machine)) {
        etcd_route(from, member).set(how);
      }
    }
  }
  if (machine < SimulatedEtcd::size && etcd.health(machine) == SimulatedEtcd::Health::up) {
    etcd.set(machine, SimulatedEtcd::Health::isolated);
  }
}

void SimulatedCluster::heal_network() {
  for (Route& route : routes) {
    route.set(Route::State::open);
  }
  for (std::size_t member = 0; member < SimulatedEtcd::size; ++member) {
    if (etcd.health(member) == SimulatedEtcd::Health::isolated) {
      etcd.set(member, SimulatedEtcd::Health::up);
    }
  }
}

}  // namespace haricot::test
