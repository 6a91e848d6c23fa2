// The log in etcd: its bounds, and data that a node must not touch.
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

namespace format = server::cluster;

class EtcdLog : public StartedCluster {
 protected:
  /// Starts a node on what etcd now has, and gives the message that it ends with.
  std::string refusal_at_start() {
    const etcd::Revision before = cluster.etcd.store.revision();
    SimulatedNode& node = cluster.node(0);
    node.start();
    cluster.run_for(5s);
    EXPECT_EQ(cluster.etcd.store.revision(), before);
    return node.failure.value_or("");
  }

  void kill_all() {
    for (SimulatedNode& node : cluster.nodes) {
      node.kill();
    }
    cluster.run_for(1s);
  }
};

TEST_F(EtcdLog, TrimmingKeepsAllThatIsLiveAndBoundsTheLog) {
  restart_with_a_small_log();
  ScriptedClient& client = on_follower();
  client("configure-tube mail max-attempts=3|pause-tube mail 6000");
  client("put-with 4 key=k state=buried error-bytes=3|aerr|put 0 0 600 1|b|reserve");
  churn(client, 1000);
  EXPECT_LT(cluster.etcd.store.live_bytes(), 200 * 1024);
  EXPECT_EQ(client("delete 2|drain on"), "DELETED|DRAINING");
  for (int touch = 0; touch < 300; ++touch) {
    client("pause-tube churn 0|reserve-job 1|bury 1 0");
  }

  restart_all();
  ScriptedClient& later = on_leader();
  EXPECT_EQ(later.figures("stats-tube mail", {"max-attempts", "pause"}), "3 6000");
  EXPECT_EQ(later("peek-error 1|put-with 1 key=k|c|put 0 0 60 1|d"),
            "FOUND 1 3|err|EXISTS 1|DRAINING");
  EXPECT_EQ(later("drain off|put 0 0 60 1|d"), "ACCEPTING|INSERTED 1003");
}

TEST_F(EtcdLog, TrimmingKeepsFinishedJobs) {
  restart_with_a_small_log();
  ScriptedClient& client = on_follower();
  client("configure-tube default history=1d|put 0 0 60 1|a|reserve|report 1 2|no|delete 1");
  churn(client, 1000);
  EXPECT_LT(cluster.etcd.store.live_bytes(), 200 * 1024);
  restart_all();
  ScriptedClient& later = on_leader();
  EXPECT_EQ(later.figures("show-job 1", {"outcome"}), "failed");
  EXPECT_EQ(later("peek-finished 1"), "FOUND 1 1|a");
}

TEST(Trimmer, KeepsUpWhereNotesFarOutweighChanges) {
  const format::Keys keys("haricot");
  format::Replica replica(keys, 1, 64 * 1024, 1);
  format::Journal journal(replica, UINT32_MAX);
  format::Trimmer trimmer(replica, journal, 64 * 1024);
  replica.queue.report_to(journal);
  format::Sequence last = 0;
  std::uint64_t largest = 0;
  const auto commit = [&] {
    trimmer.copy(last + 1);
    trimmer.raise_floor(last, last);
    last += format::Appender::entries_for(journal.cut(last));
    largest = std::max(largest, replica.segments.log_bytes());
  };

  const std::string text(256 * 1024, 'x');
  for (int job = 0; job < 32; ++job) {
    replica.queue.put({},
                      {.tube = "backlog", .body = std::string_view(text).substr(0, 128 * 1024)});
    commit();
  }
  for (std::uint64_t round = 1; round <= 100; ++round) {
    replica.notes.add({{.session = storage::ClientId{1}, .round = round, .replies = text}});
    commit();
  }
  EXPECT_LT(largest, 10 << 20);
}

TEST_F(EtcdLog, AFollowerThatTheFloorHasPassedLoadsAfresh) {
  restart_with_a_small_log();
  SimulatedNode& behind = cluster.follower();
  ScriptedClient& client = on_leader();
  client("put 0 0 60 1|a|put 0 0 60 1|b");
  cluster.cut_from_etcd(behind, Route::State::rejecting);
  client("delete 1");
  churn(client, 600);
  cluster.heal_network();
  cluster.run_for(3s);
  EXPECT_TRUE(behind.has_logged("fallen behind the trimmed log"));
  cluster.follower(1).kill();
  cluster.leader().kill();
  EXPECT_EQ(cluster.connect(behind)("peek 1|peek 2"), "NOT_FOUND|FOUND 2 1|b");
}

TEST(EtcdHistory, IsCompactedAlsoWhenNoJobChanges) {
  SimulatedCluster cluster(1);
  cluster.start();
  ScriptedClient& client = cluster.connect(cluster.leader());
  while (cluster.etcd.store.revision() < 4100) {
    ASSERT_EQ(client("peek 1"), "NOT_FOUND");
  }
  EXPECT_GT(cluster.etcd.store.compacted(), 2000);
}

TEST_F(EtcdLog, AJobOfManyRequestsCountsOnlyWithItsLastPiece) {
  restart_all({.max_job_size = 4 << 20});
  ScriptedClient& client = on_follower();
  client.send(put_of_size(3 << 20));
  kill_leader_after_next_entry();
  EXPECT_EQ(client.replies(), "INSERTED 1");
  restart_all();
  ScriptedClient& later = on_leader();
  EXPECT_TRUE(later("peek 1|peek 2") ==
              "FOUND 1 3145728|" + std::string(3 << 20, 'x') + "|NOT_FOUND");
  EXPECT_THAT(cluster.etcd.refusals, testing::IsEmpty());
}

TEST_F(EtcdLog, PastMaxBytesPutsAreRefusedAndAllElseWorks) {
  // Each job counts as its body, `default` and 128 bytes.
  restart_all({.cluster_max_bytes = 2 * (1000 + 7 + 128)});
  ScriptedClient& client = on_follower();
  EXPECT_EQ(client(repeated(put_of_size(1000), 3)), "INSERTED 1|INSERTED 2|OUT_OF_MEMORY");
  EXPECT_EQ(client("configure-tube default max-jobs=9|configure-tube default max-jobs=default"),
            "CONFIGURED|CONFIGURED");
  EXPECT_EQ(client("delete 1|" + put_of_size(1000)), "DELETED|INSERTED 3");
}

TEST_F(EtcdLog, AFullEtcdIsExplainedAndWaitedOut) {
  ScriptedClient& client = on_follower();
  SimulatedNode& leader = cluster.leader();
  cluster.etcd.store.out_of_space = true;
  client.send("put 0 0 60 1|a");
  EXPECT_EQ(client.replies(5s), "");
  EXPECT_TRUE(leader.has_logged("etcdctl alarm disarm"));
  cluster.etcd.store.out_of_space = false;
  EXPECT_EQ(client.replies(), "INSERTED 1");
}

TEST_F(EtcdLog, AForeignHeadIsLeftAlone) {
  kill_all();
  cluster.etcd.store.put(head_key, "something else");
  EXPECT_THAT(refusal_at_start(), HasSubstr("foreign data under /haricot/haricot/"));
}

TEST_F(EtcdLog, KeysWithoutAHeadAreLeftAlone) {
  on_leader()("put 0 0 60 1|a");
  kill_all();
  cluster.etcd.store.erase(head_key);
  EXPECT_THAT(refusal_at_start(), HasSubstr("foreign data"));
}

TEST_F(EtcdLog, ANewerFormatIsLeftAlone) {
  kill_all();
  format::Head head = decode_head(*cluster.etcd.store.get(head_key), format::Keys("haricot"));
  ++head.format;
  cluster.etcd.store.put(head_key, encode_head(head));
  EXPECT_THAT(refusal_at_start(), HasSubstr("a newer release"));
}

TEST_F(EtcdLog, AMissingEntryIsNamed) {
  ScriptedClient& client = on_leader();
  client("put 0 0 60 1|a");
  client("put 0 0 60 1|b");
  kill_all();
  const std::string first = cluster.etcd.store.keys(log_prefix).front();
  cluster.etcd.store.erase(first);
  EXPECT_THAT(refusal_at_start(), HasSubstr(first + " is missing or damaged"));
}

TEST_F(EtcdLog, ARestoredEtcdStopsTheNodesThatKnowBetter) {
  ScriptedClient& client = on_leader();
  client("put 0 0 60 1|a");
  const EtcdStore backup = cluster.etcd.store;
  client("put 0 0 60 1|b");
  cluster.run_for(1s);
  cluster.etcd.restore(backup);
  cluster.run_for(5s);
  for (const SimulatedNode& node : cluster.nodes) {
    EXPECT_THAT(node.failure.value_or(""), HasSubstr("restored to an earlier state"));
  }
  EXPECT_EQ(cluster.etcd.store.revision(), backup.revision());
  cluster.start();
  EXPECT_EQ(on_leader()("peek 1|peek 2"), "FOUND 1 1|a|NOT_FOUND");
}

TEST_F(EtcdLog, ARestoredLogThatHasOvertakenTheOldOneIsNoticed) {
  on_leader()("put 0 0 60 1|a");
  const EtcdStore backup = cluster.etcd.store;
  on_leader()("put 0 0 60 1|b");
  cluster.run_for(1s);
  SimulatedNode& sleeper = cluster.follower();
  SimulatedNode& other = cluster.follower(1);
  sleeper.freeze();
  cluster.leader().kill();
  other.kill();
  cluster.etcd.restore(backup);
  other.start();
  ScriptedClient& client = cluster.connect(other);
  client("put 0 0 60 1|c");
  client("put 0 0 60 1|d");
  sleeper.thaw();
  cluster.run_for(5s);
  EXPECT_THAT(sleeper.failure.value_or(""), HasSubstr("restored to an earlier state"));
}

}  // namespace
}  // namespace haricot::test
