// All of a simulated node that dies with its process.
#pragma once

#include <list>

#include "tests/cluster/model/client_socket.hpp"
#include "tests/cluster/model/node_sockets.hpp"

namespace haricot::test {

struct NodeProcess {
  NodeProcess(SimulatedCluster& cluster, const SimulatedNode& self)
      : started(cluster.timeline.now()),
        origin(between(cluster.timeline.dice, 1s, 100h)),
        drift(self.drift),
        sockets(cluster, self, std::make_shared<SocketOwner>()),
        queue(origin),
        front(queue, durability, self.limits) {}

  /// For a handover. It has the other's clock, and shares the owner of its sockets.
  NodeProcess(SimulatedCluster& cluster, const SimulatedNode& self, const NodeProcess& predecessor)
      : started(predecessor.started),
        origin(predecessor.origin),
        drift(predecessor.drift),
        sockets(cluster, self, predecessor.sockets.owner),
        queue(predecessor.queue.now()),
        front(queue, durability, self.limits) {}

  Time started;
  storage::TimePoint origin;
  std::int64_t drift;
  NodeSockets sockets;
  storage::Queue queue;
  server::MemoryDurability durability;
  server::Engine front;
  std::optional<server::cluster::Node> node;
  std::list<ClientSocket> clients;
  /// When it exits at the latest, once it has been asked to stop.
  std::optional<Time> stop_by;
  bool is_stopping = false;
  std::size_t busy_turns = 0;
};

}  // namespace haricot::test
