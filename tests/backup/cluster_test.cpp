// Backups, restores and the pause of all tubes on a cluster whose lead changes.
#include "tests/backup/whole_server.hpp"
#include "tests/binlog/simulated_disk.hpp"
#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

class NodeClient final : public WireClient {
 public:
  NodeClient(SimulatedCluster& cluster, SimulatedNode& node)
      : cluster_(cluster), link_(cluster.dial(node, std::make_shared<SocketOwner>())) {}

 private:
  void transmit(std::string bytes) override { link_->send(std::move(bytes)); }

  std::string& wait_for_input() override {
    cluster_.run_until([this] { return read_reply(link_->input).has_value(); });
    return link_->input;
  }

  SimulatedCluster& cluster_;
  std::unique_ptr<SimulatedLink> link_;
};

class ClusterBackups : public StartedCluster {
 protected:
  NodeClient client{cluster, cluster.follower()};
};

TEST_F(ClusterBackups, JobsMoveToAClusterAndBack) {
  WholeServer source;
  fill(source.admin, 3000, 10, "tube=small");
  fill(source.admin, 1, 700'000);
  source.admin.put("body", "key=k state=buried error-bytes=2");
  ASSERT_EQ(client.restore(source.admin.backup()), "RESTORED 3002");
  restart_all();
  WholeServer target;
  ASSERT_EQ(target.admin.restore(NodeClient(cluster, cluster.follower()).backup()),
            "RESTORED 3002");
  EXPECT_EQ(target.admin("peek 3001"), "FOUND 3001 700000");
  EXPECT_EQ(target.admin("peek-error 3002"), "FOUND 3002 2");
  EXPECT_EQ(target.admin.put("twin", "key=k"), "EXISTS 3002");
}

TEST_F(ClusterBackups, AJobWhoseBodyIsLostStaysSoThroughAFailover) {
  SimulatedDisk disk;
  WholeServer source({.disk = &disk, .max_disk = 1 << 20});
  fill(source.admin, 1, 1000);
  disk.flip("haricot.00000001", 500);
  source.queue.bodies().evict_down_to(0);
  ASSERT_EQ(client.restore(source.admin.backup()), "RESTORED 1");
  cluster.leader().kill();
  EXPECT_EQ(client("peek 1"), "INTERNAL_ERROR");
  EXPECT_EQ(client("kick 1"), "KICKED 0");
  EXPECT_EQ(client("delete 1"), "DELETED");
}

TEST_F(ClusterBackups, APieceWaitsForACommitAndTheNextLeaderDoesNotKnowTheBackup) {
  const std::string id = client.begin("backup-begin");
  std::string file;
  client.read(id, file);
  cluster.cut_from_etcd(cluster.leader());
  EXPECT_EQ(client.read(id, file), "REFUSED unknown-id");
}

TEST_F(ClusterBackups, ARestoreThatAFailoverCutsStaysUnfinishedUntilItIsRunAgain) {
  const std::string file = backup_of(60, 10'000);
  const std::string id = client.begin("restore-begin");
  ASSERT_EQ(client.write(id, file.substr(0, 400'000)), "ACCEPTED");
  cluster.leader().kill();
  EXPECT_EQ(client.write(id, file, 400'000), "REFUSED unknown-id");
  EXPECT_EQ(client("peek 1"), "FOUND 1 10000");
  EXPECT_EQ(client("reserve-with-timeout 0"), "TIMED_OUT");
  EXPECT_EQ(client.put("x"), "DRAINING");
  EXPECT_EQ(client.restore(file), "RESTORED 60");
}

TEST_F(ClusterBackups, AnEndThatCommittedUnansweredIsAnsweredByTheNextLeader) {
  const std::string id = client.begin("restore-begin");
  ASSERT_EQ(client.write(id, backup_of(3, 1)), "ACCEPTED");
  client.send("restore-end " + id);
  kill_leader_after_next_entry();
  EXPECT_EQ(client.reply(), "RESTORED 3");
  EXPECT_EQ(client("reserve"), "RESERVED 1 1");
}

TEST_F(ClusterBackups, APauseAndAnUnfinishedRestoreOutlastTrimming) {
  for (SimulatedNode& node : cluster.nodes) {
    node.settings.trim_slack = 32 * 1024;
    node.settings.segment_size = 8 * 1024;
  }
  restart_all({.cluster_max_bytes = 100'000});
  NodeClient before(cluster, cluster.follower());
  before("pause-all 6000");
  const std::string file = backup_of(200, 1000);
  for (int round = 0; round < 8; ++round) {
    ASSERT_EQ(before.restore(file), "REFUSED cluster-max-bytes");
  }
  // The floor waits until the relays from before the restart have been given up.
  cluster.run_for(20s);
  ASSERT_LT(cluster.etcd.store.live_bytes(), 300 * 1024);
  restart_all();
  EXPECT_EQ(on_leader().figures("stats", {"restoring", "pause-all"}), "true 6000");
}

}  // namespace
}  // namespace haricot::test
