// What clients see when the lead changes at the worst moment.
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

using Failover = StartedCluster;

TEST_F(Failover, APutThatCommittedUnansweredIsNotRepeated) {
  ScriptedClient& client = on_follower();
  client.send("use mail|put 0 0 60 1|a");
  kill_leader_after_next_entry();
  EXPECT_EQ(client.replies(), "USING mail|INSERTED 1");
  EXPECT_EQ(client("put 0 0 60 1|b"), "INSERTED 2");
  EXPECT_EQ(client.figures("stats-tube mail", {"current-jobs-ready"}), "2");
}

TEST_F(Failover, APutThatNeverCommittedIsRunAgain) {
  ScriptedClient& client = on_follower();
  SimulatedNode& leader = cluster.leader();
  cluster.cut_from_etcd(leader);
  client.send("put 0 0 60 1|a");
  cluster.run_for(100ms);
  leader.kill();
  EXPECT_EQ(client.replies(), "INSERTED 1");
  EXPECT_EQ(client.figures("stats", {"current-jobs-ready"}), "1");
}

TEST_F(Failover, ARequestThatChangedNothingKeepsItsReplyBesideALaterChange) {
  ScriptedClient& client = on_follower();
  ASSERT_EQ(client("put-with 1 key=k|a"), "INSERTED 1");
  client.send("put-with 1 key=k|b|peek 1|delete 1");
  kill_leader_after_next_entry();
  EXPECT_EQ(client.replies(), "EXISTS 1|FOUND 1 1|a|DELETED");
  EXPECT_EQ(client("peek-ready"), "NOT_FOUND");
}

TEST_F(Failover, ADeliveryIsAnsweredFromTheLogWithItsBody) {
  ScriptedClient& worker = on_follower();
  ASSERT_EQ(worker("put 0 0 60 5|first|put 0 0 60 6|second"), "INSERTED 1|INSERTED 2");
  worker.send("reserve|reserve");
  kill_leader_after_next_entry();
  EXPECT_EQ(worker.replies(), "RESERVED 1 5|first|RESERVED 2 6|second");
  EXPECT_EQ(worker.figures("stats-job 2", {"state", "reserves"}), "reserved 1");
  EXPECT_EQ(worker("delete 1|delete 2"), "DELETED|DELETED");
}

TEST_F(Failover, ASessionKeepsItsTubesInOrderAndItsWait) {
  ScriptedClient& worker = on_follower();
  ASSERT_EQ(worker("use z|watch c|watch a|ignore default"),
            "USING z|WATCHING 2|WATCHING 3|WATCHING 2");
  worker.send("reserve");
  cluster.run_for(100ms);
  cluster.leader().kill();
  cluster.run_for(3s);
  EXPECT_EQ(on_leader()("put 0 0 60 1|d|put-with 1 tube=a|a"), "INSERTED 1|INSERTED 2");
  EXPECT_EQ(worker.replies(), "RESERVED 2 1|a");
  EXPECT_EQ(worker("list-tube-used|list-tubes-watched"), "USING z|OK 12|---\n- c\n- a\n");
}

TEST_F(Failover, ATimeoutDoesNotBeginAgain) {
  ScriptedClient& worker = on_follower();
  const Time began = cluster.now();
  worker.send("reserve-with-timeout 8");
  cluster.run_for(4s);
  cluster.leader().kill();
  EXPECT_EQ(worker.replies(), "TIMED_OUT");
  EXPECT_NEAR(seconds(cluster.now() - began), 8, 0.2);
}

TEST_F(Failover, AHolderLosesNoJobToThePause) {
  ScriptedClient& worker = on_follower();
  ASSERT_EQ(worker("put 0 0 1 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  cluster.run_for(800ms);
  cluster.leader().freeze();
  EXPECT_EQ(worker("touch 1|delete 1"), "TOUCHED|DELETED");
}

TEST_F(Failover, ATtrBeginsAgainAndStillRunsOut) {
  ScriptedClient& worker = on_follower();
  ScriptedClient& other = on_follower(1);
  ASSERT_EQ(worker("put 0 0 5 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  cluster.run_for(4s);
  cluster.leader().kill();
  EXPECT_EQ(other("reserve-with-timeout 5"), "TIMED_OUT");
  EXPECT_EQ(other("reserve-with-timeout 2"), "RESERVED 1 1|a");
  EXPECT_EQ(worker("delete 1"), "NOT_FOUND");
}

TEST_F(Failover, JobsOfALostNodeComeBackUncounted) {
  ASSERT_EQ(on_leader()("put 0 0 600 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  ScriptedClient& other = on_follower();
  SimulatedNode& lost = cluster.leader();
  cluster.run_for(300ms);
  lost.kill();
  EXPECT_EQ(other("reserve-with-timeout 4"), "RESERVED 1 1|a");
  EXPECT_TRUE(cluster.leader().has_logged("gave up the sessions of node " + lost.host));
  EXPECT_EQ(other.figures("stats-job 1", {"reserves", "attempts"}), "2 1");
}

TEST_F(Failover, ASlicedKickGoesOnAndCountsOnce) {
  ScriptedClient& client = on_follower();
  client(repeated("put 0 600 60 1|a", 3000));
  // The first slice is committed by itself if the leader is idle.
  client.send("kick 2900");
  kill_leader_after_next_entry();
  EXPECT_EQ(client.replies(), "KICKED 2900");
  EXPECT_EQ(client.figures("stats", {"current-jobs-ready", "current-jobs-delayed"}), "2900 100");
}

TEST_F(Failover, AMarkStillSparesWhatMovedAfterIt) {
  ScriptedClient& client = on_follower();
  client("put 0 0 60 1|a|put 0 0 60 1|b|put 0 600 60 1|c|reserve-job 2|release 2 0 0");
  const std::string mark = client("mark").substr(std::string_view("MARKED ").size());
  client("reserve-job 1|return 1|kick-job 3|put 0 0 60 1|d");
  restart_all();
  EXPECT_EQ(on_follower()("flush-tube default ready mark=" + mark + "|peek 2"),
            "FLUSHED 1|NOT_FOUND");
}

TEST_F(Failover, AMarkSparesWhatMovedInTheSameInstant) {
  ScriptedClient& client = on_follower();
  client("put 0 600 60 1|a");
  const std::string replies = client("mark|kick-job 1");
  const std::string mark = replies.substr(0, replies.find('|')).substr(replies.find(' ') + 1);
  EXPECT_EQ(client("step-down|flush-tube default all mark=" + mark), "STEPPED_DOWN|FLUSHED 0");
}

TEST_F(Failover, ADeposedLeaderDeniesNoJobThatExists) {
  SimulatedNode& old = cluster.leader();
  ScriptedClient& stale = cluster.connect(old);
  ScriptedClient& other = on_follower();
  ASSERT_EQ(stale("peek 1"), "NOT_FOUND");
  cluster.cut_from_etcd(old);
  ASSERT_EQ(other("put 0 0 60 1|a"), "INSERTED 1");
  stale.send("peek 1");
  EXPECT_EQ(stale.replies(300ms), "");
  cluster.heal_network();
  EXPECT_EQ(stale.replies(), "FOUND 1 1|a");
}

TEST_F(Failover, AStepDownIsQuickAndHappensOnce) {
  SimulatedNode& old = cluster.leader();
  ScriptedClient& client = cluster.connect(old);
  const std::uint64_t term = old.status().term;
  const Time began = cluster.now();
  EXPECT_EQ(client("step-down|put 0 0 60 1|a"), "STEPPED_DOWN|INSERTED 1");
  EXPECT_LT(cluster.now() - began, 300ms);
  cluster.run_for(3s);
  EXPECT_NE(&cluster.leader(), &old);
  EXPECT_EQ(old.status().term, term + 1);
}

TEST_F(Failover, ALeaderAloneHasNoSuccessor) {
  cluster.follower().stop();
  cluster.run_for(1s);
  cluster.follower().stop();
  cluster.run_for(1s);
  EXPECT_EQ(on_leader()("step-down|put 0 0 60 1|a"), "NO_SUCCESSOR|INSERTED 1");
}

TEST_F(Failover, AWallClockThatIsAheadEndsNoDelayEarly) {
  ScriptedClient& client = on_follower();
  ASSERT_EQ(client("put 0 100 60 1|a"), "INSERTED 1");
  cluster.follower(0).skew = cluster.follower(1).skew = 1h;
  cluster.leader().kill();
  cluster.run_for(10s);
  EXPECT_THAT(client.figures("stats-job 1", {"state", "time-left"}),
              testing::AnyOf("delayed 89", "delayed 90"));
}

TEST_F(Failover, TimePassesWhileAllNodesAreDown) {
  ASSERT_EQ(on_leader()("put 0 100 60 1|a"), "INSERTED 1");
  for (SimulatedNode& node : cluster.nodes) {
    node.kill();
    node.skew = 0s;
  }
  cluster.run_for(1h);
  cluster.start();
  EXPECT_EQ(on_leader().figures("stats-job 1", {"state"}), "ready");
}

}  // namespace
}  // namespace haricot::test
