// Schedules, kept keys, groups and expiry through trimming and failovers.
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

class ClusterSequence : public StartedCluster {
 protected:
  /// Trims all that is in the log now, and has every node load what is left.
  ScriptedClient& after_trimming() {
    const std::string last_entry = cluster.etcd.store.keys(log_prefix).back();
    churn(on_follower(), 300);
    EXPECT_TRUE(
        cluster.run_until([&] { return cluster.etcd.store.keys(log_prefix).at(0) > last_entry; }));
    restart_all();
    return on_follower();
  }

  static std::int64_t figure(ScriptedClient& client, std::string_view request, const char* key) {
    return std::stoll(client.figures(request, {key}));
  }

  /// Adds one that runs each second, and gives its first time in milliseconds.
  static std::int64_t add_ticks(ScriptedClient& client) {
    return figure(client, "add-schedule ticks 1 tube=ticks every=1 missed=skip|t", "next-at-ms");
  }

  /// Pauses that schedule, and gives how many times it has had.
  static std::int64_t expect_a_job_for_each_time(ScriptedClient& client, std::int64_t first) {
    EXPECT_EQ(client("pause-schedule ticks"), "PAUSED");
    const std::int64_t times =
        (figure(client, "show-schedule ticks", "last-at-ms") - first) / 1000 + 1;
    EXPECT_EQ(figure(client, "stats-tube ticks", "current-jobs-ready"), times);
    return times;
  }
};

TEST_F(ClusterSequence, TrimmingKeepsSchedules) {
  restart_with_a_small_log();
  ScriptedClient& client = on_follower();
  client("add-schedule night 5 tube=reports cron=30%202%20*%20*%20* tz=Europe/Paris pri=7|build");
  client("run-schedule night|pause-schedule night");
  client("add-schedule gone 1 every=3600|g|remove-schedule gone");
  const std::int64_t first = add_ticks(client);
  cluster.run_for(3s);

  ScriptedClient& later = after_trimming();
  EXPECT_EQ(later.figures("show-schedule night", {"tz", "options", "paused", "runs", "last-job"}),
            R"("Europe/Paris" "pri=7" true 1 1)");
  EXPECT_EQ(later("peek-schedule night|show-schedule gone"), "OK 5|build|NOT_FOUND");
  EXPECT_GT(expect_a_job_for_each_time(later, first), 4);
}

TEST_F(ClusterSequence, TrimmingKeepsKeptKeys) {
  restart_with_a_small_log();
  ScriptedClient& client = on_follower();
  client("configure-tube default key-ttl=3600|put-with 1 key=done|a|put-with 1 key=failed|b");
  client("reserve|reserve|delete 1|delete 2|report 2 2|no|keep-key default key=loaded ttl=3600");

  ScriptedClient& later = after_trimming();
  EXPECT_EQ(later("put-with 1 key=done|a|put-with 1 key=loaded|c"), "EXISTS 1|EXISTS 3");
  EXPECT_THAT(later("put-with 1 key=failed|b"), StartsWith("INSERTED"));
}

TEST_F(ClusterSequence, TrimmingKeepsGroupsAndTheirCounts) {
  restart_with_a_small_log();
  on_follower()(repeated("put-with 1 group=g|m", 3) + "|put-with 1 wait-for=g|w|delete 1|delete 2");

  ScriptedClient& later = after_trimming();
  EXPECT_EQ(later.figures("show-group g", {"members", "waiting", "done"}), "1 1 2");
  EXPECT_EQ(later("delete 3|show-group g|reserve-with-timeout 0"),
            "DELETED|NOT_FOUND|RESERVED 4 1|w");
}

TEST_F(ClusterSequence, AJobExpiresWhileAllNodesAreDown) {
  on_follower()("put-with 1 group=g ttl=20|m|put-with 1 wait-for=g|w");
  std::ranges::for_each(cluster.nodes, &SimulatedNode::kill);
  cluster.run_for(25s);
  cluster.start();
  ScriptedClient& later = on_follower();
  EXPECT_EQ(later("reserve-with-timeout 0|peek 1"), "TIMED_OUT|NOT_FOUND");
  EXPECT_EQ(later.figures("stats-job 2", {"state", "failure"}), R"(buried "expired")");
}

TEST_F(ClusterSequence, ATimeGivesOneJobThoughItsLeaderNeverHearsOfTheCommit) {
  ScriptedClient& client = on_follower();
  const std::int64_t first = add_ticks(client);
  kill_leader_after_next_entry();
  cluster.run_for(10s);
  EXPECT_GE(expect_a_job_for_each_time(client, first), 10);
}

TEST_F(ClusterSequence, ALeaderWhoseClockIsBehindRepeatsNoTime) {
  ScriptedClient& client = on_follower();
  const std::int64_t first = add_ticks(client);
  cluster.follower(0).skew = cluster.follower(1).skew = -20s;
  cluster.run_for(10s);
  cluster.leader().kill();
  cluster.run_for(25s);
  EXPECT_EQ(expect_a_job_for_each_time(client, first), 15);
}

TEST_F(ClusterSequence, ALeaderWhoseClockIsAheadLosesNoTime) {
  ScriptedClient& client = on_follower();
  const std::int64_t first = add_ticks(client);
  cluster.follower(0).skew = cluster.follower(1).skew = 20s;
  cluster.leader().kill();
  cluster.run_for(10s);
  EXPECT_EQ(expect_a_job_for_each_time(client, first), 30);
}

}  // namespace
}  // namespace haricot::test
