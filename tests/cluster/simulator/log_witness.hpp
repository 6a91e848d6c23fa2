// Reads each commit as etcd makes it, and holds its changes against the rules of expiry, groups,
// keys and schedules. It keeps a queue of its own, which no trimming and no failover touches.
#pragma once

#include "binlog/format/decoder.hpp"
#include "server/cluster/log/format.hpp"
#include "tests/cluster/model/simulated_cluster.hpp"
#include "tests/simulator/sequence/rules.hpp"

namespace haricot::test {

class LogWitness {
 public:
  /// It must come before the first commit. From then on, running the cluster may throw `Violation`.
  LogWitness(SimulatedCluster& cluster, SequenceCoverage& seen);
  LogWitness(const LogWitness&) = delete;
  LogWitness& operator=(const LogWitness&) = delete;
  ~LogWitness();

  const storage::Queue& queue() const { return queue_; }
  const SequenceRules& rules() const { return rules_; }

  /// What should have happened by the last commit, and has not. Empty if there is nothing.
  std::string overdue() const;
  /// What `--cluster-max-bytes` should count, added up afresh.
  std::uint64_t live_bytes() const;

  Intents intents;

 private:
  void take_commit();
  void take_group(const Moment& moment);
  Moment moment_until(const server::cluster::Head& head) const;

  SimulatedCluster& cluster_;
  SequenceCoverage& seen_;
  server::cluster::Keys keys_;
  /// Whoever heard of commits before.
  std::function<void()> on_change_;

  storage::Queue queue_{storage::TimePoint()};
  SequenceRules rules_;
  binlog::Decoder decoder_;
  /// The pieces of a group that has not ended yet.
  std::string group_;
  /// The last head that came between groups. The next group's changes are all later.
  server::cluster::Head last_;
  /// The cluster's `stepped`, at the group before that one, and at the latest. A large group takes
  /// several commits, and only its last counts.
  Time stepped_before_last_{0};
  Time stepped_at_commit_{0};
};

}  // namespace haricot::test
