// One node's process, over all its lives: a real `Node`, front `Engine` and `Session`s, with clocks
// of its own. It takes the reactor's place.
#pragma once

#include "server/cluster/node.hpp"
#include "tests/cluster/model/simulated_link.hpp"

namespace haricot::test {

class SimulatedCluster;

class SimulatedNode {
 public:
  SimulatedNode(SimulatedCluster& cluster, std::size_t number);
  ~SimulatedNode();

  void start();
  /// The kernel closes its sockets. Cut its machine off first for a loss of power.
  void kill();
  /// As by SIGTERM. It ends once the node has stopped, or has had 5 s to.
  void stop();
  void freeze();
  void thaw();

  bool is_running() const { return process_ != nullptr; }
  bool is_frozen() const { return frozen_; }
  /// Whether it runs, and takes itself for the leader.
  bool leads() const;
  // These three are for a node that is running.
  server::ClusterStatus status() const;
  server::Engine& front();
  void submit(std::string line);

  /// Whether a line of `log` has this text in it.
  bool has_logged(std::string_view text) const;

  /// Null while nothing listens there.
  Port* peer_port();
  Port* client_port();

  const std::size_t index;
  /// `q0`, `q1` and so on. Its peer port is 11390 there.
  const std::string host;

  // These three are read at each start.
  server::cluster::Node::Settings settings;
  server::Limits limits;
  /// How much faster than true time its monotonic clock runs, in parts per million.
  std::int64_t drift = 0;
  /// How far its wall clock is ahead. A change steps the clock.
  Time skew{0};

  std::vector<std::string> log;
  /// The text of the `Unusable` that ended its last life, if one did.
  std::optional<std::string> failure;

 private:
  struct Process;

  storage::TimePoint monotonic_now() const;
  void wake();
  void wake_at(Time time);
  void take_turn();
  void plan_next_turn();

  SimulatedCluster& cluster_;
  Timeline& timeline_;
  std::unique_ptr<Process> process_;
  bool frozen_ = false;
  Time next_turn_ = forever;
};

}  // namespace haricot::test
