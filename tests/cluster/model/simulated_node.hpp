// One node's process, over all its lives: a real `Node`, front `Engine` and `Session`s, with clocks
// of its own. It takes the reactor's place.
#pragma once

#include "server/cluster/node.hpp"
#include "tests/cluster/model/simulated_link.hpp"

namespace haricot::test {

class NodeHandover;
class SimulatedCluster;
struct NodeProcess;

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
  /// As by SIGUSR2. If it `fails`, the new process dies in the pause.
  void hand_over(bool fails = false);

  bool is_running() const { return process_ != nullptr; }
  bool is_frozen() const { return frozen_; }
  bool is_handing_over() const { return handover_ != nullptr; }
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
  /// Those that have succeeded, over all its lives.
  std::size_t handovers = 0;
  /// The text of the `Unusable` that ended its last life, if one did.
  std::optional<std::string> failure;

 private:
  storage::TimePoint monotonic_now() const;
  void wake();
  void wake_at(Time time);
  void take_turn();
  void go_on_handing_over(storage::TimePoint now, storage::WallClock clock);
  void plan_next_turn();

  SimulatedCluster& cluster_;
  Timeline& timeline_;
  std::unique_ptr<NodeProcess> process_;
  std::unique_ptr<NodeHandover> handover_;
  bool handover_fails_ = false;
  Time give_up_at_{0};
  Time paused_until_{0};
  bool frozen_ = false;
  Time next_turn_ = forever;
};

}  // namespace haricot::test
