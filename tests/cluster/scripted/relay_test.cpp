// A client's conversation through a node, and the links between nodes.
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

using Relaying = StartedCluster;

TEST_F(Relaying, TheNodesOwnRepliesKeepTheirPlace) {
  ScriptedClient& client = on_follower();
  client.send("put 0 0 60 1|a|nonsense|peek 1|delete x|delete 1");
  client.send_raw("quit\r\n");
  EXPECT_EQ(client.replies(), "INSERTED 1|UNKNOWN_COMMAND|FOUND 1 1|a|BAD_FORMAT|DELETED");
  EXPECT_TRUE(cluster.run_until([&] { return client.is_closed(); }));
}

TEST_F(Relaying, RepliesBeforeAWaitAreNotHeldByIt) {
  ScriptedClient& worker = on_follower();
  worker.send("watch a|reserve|list-tube-used");
  EXPECT_EQ(worker.replies(1s), "WATCHING 2");
  ScriptedClient& producer = on_follower(1);
  EXPECT_EQ(producer("put 0 0 60 1|a"), "INSERTED 1");
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a|USING default");
  EXPECT_EQ(producer.figures("stats", {"cmd-reserve", "current-connections", "current-workers"}),
            "1 2 1");
}

TEST_F(Relaying, RoundsWaitInOrderWhileTooManyAnswersAreHeld) {
  restart_all({.max_job_size = 1 << 20});
  ASSERT_EQ(on_leader()(put_of_size(1 << 20)), "INSERTED 1");
  std::vector<ScriptedClient*> clients;
  cluster.etcd.plan(SimulatedEtcd::Fate::held);
  for (int each = 0; each < 8; ++each) {
    clients.push_back(&on_leader());
    clients.back()->send("put 0 0 60 1|a|peek 1");
    cluster.run_for(10ms);
  }
  // One answer is in the commit that is held, and two fill the next.
  cluster.run_for(110ms);
  EXPECT_EQ(cluster.leader().status().bytes, (1 << 20) + 3 + 4 * (128 + 7));
  cluster.etcd.release_held();
  int id = 1;
  for (ScriptedClient* client : clients) {
    EXPECT_THAT(client->replies().substr(0, 20),
                StartsWith(fmt::format("INSERTED {}|FOUND", ++id)));
  }
}

TEST(Gathering, EndsWhenAllAreBackOrNoMoreCome) {
  const storage::TimePoint start(1s);
  server::cluster::Gathering gathering;
  gathering.begin(start, 2ms, 3);
  EXPECT_EQ(gathering.end(), start + 1ms);
  gathering.count(start + 600us, 1);
  EXPECT_EQ(gathering.end(), start + 1600us);
  gathering.count(start + 1500us, 1);
  EXPECT_EQ(gathering.end(), start + 2ms);
  gathering.count(start + 1700us, 1);
  EXPECT_LT(gathering.end(), start);

  gathering.begin(start, 1s, 1);
  EXPECT_EQ(gathering.end(), start + 2ms);
}

TEST_F(Relaying, StatsNameTheClientsNodeAndTheLeader) {
  EXPECT_EQ(on_follower().figures("stats", {"cluster-node", "cluster-leader"}),
            fmt::format(R"("{}" "{}")", cluster.follower().host, cluster.leader().host));
}

TEST_F(Relaying, AListOfManyTubesComesWhole) {
  ScriptedClient& client = on_follower();
  std::string watches = "put 0 0 60 1|a";
  for (int tube = 0; tube < 400; ++tube) {
    watches += fmt::format("|watch {:0200}", tube);
  }
  client(watches);
  const std::string replies = client("delete 1|list-tubes|peek 1");
  EXPECT_THAT(replies, StartsWith("DELETED|OK 81214|---\n- default\n"));
  EXPECT_THAT(replies, testing::EndsWith("0399\n|NOT_FOUND"));
}

TEST_F(Relaying, AWorkerThatClosesUsesAnAttempt) {
  ScriptedClient& worker = on_follower();
  ASSERT_EQ(worker("put 0 0 60 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  worker.close();
  cluster.run_for(100ms);
  EXPECT_EQ(on_leader().figures("stats-job 1", {"state", "attempts"}), "ready 1");
}

TEST_F(Relaying, AStoppedNodesJobsComeBackAtOnceUncounted) {
  ASSERT_EQ(on_follower()("put 0 0 60 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  SimulatedNode& node = cluster.follower();
  node.stop();
  cluster.run_for(200ms);
  EXPECT_FALSE(node.is_running());
  EXPECT_EQ(on_leader().figures("stats-job 1", {"state", "attempts"}), "ready 0");
}

TEST_F(Relaying, ALinkThatBreaksBeforeTheAnswerRepeatsNothing) {
  ScriptedClient& client = on_follower();
  client.send("watch a|put 0 0 60 1|a|reserve");
  ASSERT_TRUE(cluster.run_until([&] { return !cluster.etcd.store.keys(log_prefix).empty(); }));
  cluster.peer_route(cluster.leader().index, cluster.follower().index).reset_connections();
  EXPECT_EQ(client.replies(), "WATCHING 2|INSERTED 1|RESERVED 1 1|a");
  EXPECT_EQ(client("watch b|delete 1|peek 2"), "WATCHING 3|DELETED|NOT_FOUND");
}

TEST_F(Relaying, ANodeThatWasGivenUpClosesOnlyClientsInDoubt) {
  ScriptedClient& worker = on_follower();
  ScriptedClient& idle = on_follower();
  ScriptedClient& in_doubt = on_follower();
  ASSERT_EQ(worker("put 0 0 60 1|a|reserve"), "INSERTED 1|RESERVED 1 1|a");
  ASSERT_EQ(idle("use mail"), "USING mail");
  cluster.cut_from_peers(cluster.follower());
  in_doubt.send("put 0 0 60 1|b");
  cluster.run_for(5s);
  cluster.heal_network();
  EXPECT_EQ(idle("list-tube-used"), "USING mail");
  EXPECT_EQ(in_doubt.replies(), "");
  EXPECT_TRUE(in_doubt.is_closed());
  EXPECT_TRUE(worker.is_closed());
}

TEST_F(Relaying, WithoutAMajorityACommandWaitsAndIsThenClosed) {
  ScriptedClient& client = on_follower();
  ScriptedClient& idle = on_follower();
  SimulatedNode& node = cluster.follower();
  cluster.etcd.set(0, SimulatedEtcd::Health::down);
  cluster.etcd.set(1, SimulatedEtcd::Health::down);
  const Time began = cluster.now();
  EXPECT_EQ(client("put 0 0 60 1|a"), "");
  EXPECT_NEAR(seconds(cluster.now() - began), 10, 0.3);
  EXPECT_EQ(node.status().leader, "");
  EXPECT_THAT(idle("stats-etcd"), HasSubstr("health: unhealthy"));
  cluster.etcd.set(0, SimulatedEtcd::Health::up);
  EXPECT_THAT(idle("put 0 0 60 1|b"), StartsWith("INSERTED"));
}

TEST_F(Relaying, EachNodesClientsHaveItsLimits) {
  SimulatedNode& strict = cluster.follower();
  strict.kill();
  strict.limits.max_tubes = 1;
  strict.limits.max_job_size = 1;
  cluster.start();
  EXPECT_EQ(cluster.connect(strict)("use a|put 0 0 60 2|ab"), "OUT_OF_MEMORY|JOB_TOO_BIG");
  EXPECT_EQ(on_leader()("use a|put 0 0 60 2|ab"), "USING a|INSERTED 1");
}

TEST_F(Relaying, TheOperatorsCommandsWaitForALeaderAsLongAsItTakes) {
  SimulatedNode& node = cluster.follower();
  cluster.cut_from_peers(node);
  node.submit("configure-tube mail max-attempts=3");
  node.submit("drain on");
  cluster.run_for(25s);
  cluster.heal_network();
  cluster.run_for(3s);
  ScriptedClient& client = on_leader();
  EXPECT_EQ(client.figures("stats-tube mail", {"max-attempts"}), "3");
  EXPECT_EQ(client("put 0 0 60 1|a"), "DRAINING");
}

}  // namespace
}  // namespace haricot::test
