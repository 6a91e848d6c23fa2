// The history and the repairs through followers and failovers.
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

class ClusterTriage : public StartedCluster {};

TEST_F(ClusterTriage, TheHistoryOutlastsAFailover) {
  ScriptedClient& client = on_follower();
  client("configure-tube default history=1h|put 0 0 60 1|a|put 0 0 60 1|b|reserve|reserve");
  client("report 1 3|one|delete 1|delete 2|report 2 3|two|rerun-job 2");
  cluster.leader().kill();
  EXPECT_EQ(client.figures("show-job 2", {"outcome", "rerun-as"}), "failed 3");
  EXPECT_EQ(client.figures("rerun-jobs *", {"count"}), "1");
  EXPECT_EQ(client("peek 4"), "FOUND 4 1|a");
  EXPECT_THAT(client("show-job 1"), HasSubstr("  error: \"one\""));
}

TEST_F(ClusterTriage, RepairsOutlastARestartOfAllNodes) {
  on_follower()("put 5 0 60 3|old|peek 1|edit-job 1 5|newer|move-job 1 t|set-job 1 pri=2");
  restart_all();
  ScriptedClient& client = on_follower();
  EXPECT_EQ(client("peek 1"), "FOUND 1 5|newer");
  EXPECT_EQ(client.figures("stats-job 1", {"tube", "pri"}), "t 2");
}

TEST_F(ClusterTriage, AReplyKeepsTheBodyThatItWasAskedFor) {
  ScriptedClient& client = on_follower();
  client("put 0 0 60 3|old");
  client.send("peek 1|edit-job 1 3|new|peek 1");
  kill_leader_after_next_entry();
  EXPECT_EQ(client.replies(), "FOUND 1 3|old|EDITED|FOUND 1 3|new");
}

TEST_F(ClusterTriage, ASweepGoesOnUnderTheNextLeaderWithItsFilter) {
  ScriptedClient& client = on_follower();
  client(repeated("put 0 0 60 1|a|put 0 0 60 1|b", 1500));
  client.send("move-jobs default all to=t contains=a");
  kill_leader_after_next_entry();
  EXPECT_THAT(client.replies(), HasSubstr("\ncount: 1500\n"));
  EXPECT_EQ(client.figures("count-jobs default all contains=b", {"count"}), "1500");
  EXPECT_EQ(client.figures("stats-tube t", {"current-jobs-ready"}), "1500");
}

TEST_F(ClusterTriage, AWorkerOnAnotherNodeCanBeClosed) {
  ScriptedClient& worker = on_follower(0);
  worker("put-with 1 max-attempts=1|a|reserve");
  ScriptedClient& admin = on_follower(1);
  const std::string list = admin("list-connections");
  const std::size_t id = list.rfind("- id: ", list.find("held: \"1\"")) + 6;
  EXPECT_EQ(admin("close-connection " + list.substr(id, list.find('\n', id) - id)), "CLOSED");
  cluster.run_for(1s);
  EXPECT_TRUE(worker.is_closed());
  EXPECT_EQ(admin.figures("stats-job 1", {"state", "attempts"}), "ready 0");
}

}  // namespace
}  // namespace haricot::test
