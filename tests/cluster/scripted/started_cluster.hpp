// The fixture of the tests that are written as transcripts.
#pragma once

#include <gmock/gmock.h>

#include "tests/cluster/model/simulated_cluster.hpp"

namespace haricot::test {

using testing::HasSubstr;
using testing::StartsWith;

inline constexpr std::string_view head_key = "/haricot/haricot/head";
inline constexpr std::string_view log_prefix = "/haricot/haricot/log/";

inline std::string repeated(std::string_view request, std::size_t count) {
  std::string requests(request);
  while (--count > 0) {
    requests.append("|").append(request);
  }
  return requests;
}

inline std::string put_of_size(std::size_t size) {
  return fmt::format("put 0 0 60 {}|{}", size, std::string(size, 'x'));
}

class StartedCluster : public testing::Test {
 protected:
  StartedCluster() { cluster.start(); }

  ScriptedClient& on_follower(std::size_t nth = 0) {
    return cluster.connect(cluster.follower(nth));
  }
  ScriptedClient& on_leader() { return cluster.connect(cluster.leader()); }

  /// Kills the leader once the next entry is in the log, and before it can learn of that.
  void kill_leader_after_next_entry() {
    SimulatedNode& leader = cluster.leader();
    const std::size_t entries = cluster.etcd.store.keys(log_prefix).size();
    ASSERT_TRUE(
        cluster.run_until([&] { return cluster.etcd.store.keys(log_prefix).size() > entries; }));
    leader.kill();
  }

  /// Kills all nodes, and starts them again with these limits.
  void restart_all(const server::Limits& limits = {}) {
    for (SimulatedNode& node : cluster.nodes) {
      if (node.is_running()) {
        node.kill();
      }
      node.limits = limits;
    }
    cluster.start();
  }

  void restart_with_a_small_log() {
    for (SimulatedNode& node : cluster.nodes) {
      node.settings.trim_slack = 32 * 1024;
      node.settings.segment_size = 8 * 1024;
    }
    restart_all();
  }

  /// Puts and deletes this many jobs of 1 KiB.
  void churn(ScriptedClient& client, int jobs) {
    for (int done = 0; done < jobs; done += 10) {
      client("use churn|" + repeated(put_of_size(1024), 10) + "|flush-tube churn all");
      cluster.run_for(50ms);
    }
  }

  SimulatedCluster cluster;
};

}  // namespace haricot::test
