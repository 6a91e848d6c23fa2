// Real nodes over a model of etcd and of the network, on virtual time. Machine N has node N and,
// for N below 3, etcd's member N. The same seed and calls give the same run.
//
//     SimulatedCluster cluster;
//     cluster.start();
//     ScriptedClient& client = cluster.connect(cluster.follower());
//     client.send("put 0 0 60 2|hi");
//     cluster.leader().kill();
//     EXPECT_EQ(client.replies(), "INSERTED 1");
#pragma once

#include <list>

#include "tests/cluster/model/scripted_client.hpp"
#include "tests/cluster/model/simulated_etcd.hpp"
#include "tests/cluster/model/simulated_node.hpp"

namespace haricot::test {

class SimulatedCluster {
 public:
  /// No node runs yet, so their settings can be changed first.
  explicit SimulatedCluster(std::size_t size = 3, std::uint64_t seed = 1);

  /// Starts each node that is not running, and runs until the cluster `is_settled`.
  void start();
  void run_for(Time time);
  /// False if `limit` has passed first.
  bool run_until(const std::function<bool()>& done, Time limit = 30s);
  Time now() const { return timeline.now(); }

  SimulatedNode& node(std::size_t index) { return nodes.at(index); }
  /// Of the nodes that are not frozen and take themselves for the leader, the latest. Or null.
  SimulatedNode* find_leader();
  /// Runs until there is one, and throws if none comes.
  SimulatedNode& leader();
  /// The first, or a later one, of the running nodes other than `leader`.
  SimulatedNode& follower(std::size_t nth = 0);
  /// Whether all running nodes know one leader, which has all the others as its followers.
  bool is_settled();

  /// The client is on the node's machine, so no partition comes between them.
  ScriptedClient& connect(SimulatedNode& node);
  std::unique_ptr<SimulatedLink> dial(SimulatedNode& node, std::shared_ptr<SocketOwner> owner);

  Route& peer_route(std::size_t one, std::size_t other);
  Route& etcd_route(std::size_t node, std::size_t member);
  /// From all other nodes; from all members; node and member from all other machines.
  void cut_from_peers(const SimulatedNode& node, Route::State how = Route::State::silent);
  void cut_from_etcd(const SimulatedNode& node, Route::State how = Route::State::silent);
  void cut_machine(std::size_t machine, Route::State how = Route::State::silent);
  /// Opens all routes, and joins isolated members to the others.
  void heal_network();
  /// Sets a node's wall clock forward, or back.
  void step_clock(SimulatedNode& node, Time step) {
    node.skew += step;
    stepped += abs(step);
  }

  Timeline timeline;
  SimulatedEtcd etcd{timeline};
  std::deque<Route> routes;
  /// Between clients and their nodes.
  Route loopback{timeline};
  std::deque<SimulatedNode> nodes;
  /// The lengths of all steps of clocks so far.
  Time stepped{0};

 private:
  std::list<ScriptedClient> clients_;
  std::size_t connections_ = 0;
};

}  // namespace haricot::test
