// The use of expiry, groups, keys and schedules in one run. It has tubes of its own, and leaves
// nothing in them, so the other clients and their checker need not know of it.
#pragma once

#include "tests/cluster/simulator/sequence_client.hpp"

namespace haricot::test {

class SequenceLoad {
 public:
  SequenceLoad(SimulatedCluster& cluster, LogWitness& witness, std::uint64_t seed);

  /// Gives each node a client, and starts a schedule that nobody disturbs.
  void start();
  /// With all faults healed. Throws `Violation` unless the cluster has all that was ever committed,
  /// and that schedule has given one job for each of its times.
  void finish();

 private:
  void audit_steady_schedule(ScriptedClient& client);
  void audit_schedules(ScriptedClient& client);
  void audit_groups(ScriptedClient& client);
  void delete_jobs(ScriptedClient& client);
  void audit_keys(ScriptedClient& client);

  SimulatedCluster& cluster_;
  LogWitness& witness_;
  Dice dice_;
  RequestMaker maker_;
  std::list<SequenceClient> clients_;
  /// Of the steady schedule, in milliseconds since 1970.
  std::int64_t first_time_ = 0;
};

}  // namespace haricot::test
