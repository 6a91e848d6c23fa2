// One seeded run of a cluster: random clients, a few faults, an audit, and then the checker.
#pragma once

#include "tests/cluster/time.hpp"
#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

/// What runs have been through, to show that they reach the hard cases.
struct ClusterCoverage {
  std::uint64_t replies = 0;
  std::uint64_t requests_in_doubt = 0;
  std::uint64_t faults = 0;
  std::uint64_t changes_of_leader = 0;
  std::uint64_t handovers = 0;
  std::uint64_t long_sweeps = 0;
  /// Runs in which the log's first entry was deleted.
  std::uint64_t trimmed_logs = 0;
  /// For a client of a surviving node.
  Time longest_pause{0};
  SequenceCoverage sequence;
};

/// Throws if the promise is broken. The same seed gives the same run. `tracing` prints faults, log
/// lines and, at the end, the history.
void simulate_cluster(std::uint64_t seed, bool tracing, ClusterCoverage& coverage);

}  // namespace haricot::test
