// What the simulator does to a cluster, and what the promise allows for each.
#pragma once

#include "tests/cluster/load/history.hpp"
#include "tests/cluster/model/simulated_cluster.hpp"

namespace haricot::test {

class Faults {
 public:
  /// No wall clock is set further than `largest_skew` from the true time.
  Faults(SimulatedCluster& cluster, Time largest_skew)
      : cluster_(cluster), dice_(cluster.timeline.dice), largest_skew_(largest_skew) {}

  /// Brings about one fault in a cluster that is settled, lets it last, undoes it, and runs until
  /// the cluster is settled again. Throws if that never happens.
  Fault run_any() { return run(&Faults::strike_anyhow); }
  /// The same, with all processes killed.
  Fault run_blackout() { return run(&Faults::kill_all); }

 private:
  Fault run(void (Faults::*strike)());

  /// Each of these says what it has done in `fault_`.
  void strike_anyhow();
  void lose_node(SimulatedNode& node);
  void lose_member(std::size_t member);
  void lose_machine(SimulatedNode& node);
  void cut_links(SimulatedNode& node);
  void step_down();
  void hand_over(SimulatedNode& node);
  void step_clock(SimulatedNode& node);
  void lose_majority();
  void kill_all();
  /// Faults upon faults, with etcd and the network at their worst. Only safety is promised.
  void storm();
  void strike_in_storm();

  void undo();
  void heal();
  SimulatedNode& any_node() { return cluster_.node(dice_.below(cluster_.nodes.size())); }
  SimulatedNode& victim();
  Route::State any_cut();
  void name(std::string what);

  SimulatedCluster& cluster_;
  Dice& dice_;
  Time largest_skew_;
  Fault fault_;
  Time length_{0};
};

}  // namespace haricot::test
