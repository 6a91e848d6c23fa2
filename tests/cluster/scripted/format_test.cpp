// What a release has stored in etcd opens in every later one. A fixture has a line for each key,
// with its value in hexadecimal, and is never made again.
#include <fstream>

#include <boost/algorithm/hex.hpp>

#include "tests/cluster/scripted/started_cluster.hpp"

namespace haricot::test {
namespace {

void load_fixture(EtcdStore& store, const std::string& name) {
  std::ifstream file(CLUSTER_FIXTURES "/" + name);
  ASSERT_TRUE(file) << name;
  for (std::string key, value; file >> key >> value;) {
    store.put(key, boost::algorithm::unhex(value));
  }
}

// Its log has been trimmed, and its leader was killed before it could answer a reserve.
TEST(EtcdFormat, Version1OpensWhole) {
  SimulatedCluster cluster;
  load_fixture(cluster.etcd.store, "format-1.txt");
  cluster.start();
  ScriptedClient& client = cluster.connect(cluster.follower());
  EXPECT_EQ(client.figures("stats-job 34", {"state", "ttr"}), "reserved 600");

  EXPECT_EQ(client("peek 1|put-with 1 tube=mail key=k|x"), "FOUND 1 5|hello|EXISTS 1");
  EXPECT_EQ(client.figures("stats-job 1", {"state", "pri", "ttr"}), "ready 7 90");
  EXPECT_EQ(client.figures("stats-tube mail", {"max-attempts", "pause"}), "3 4000000000");
  EXPECT_EQ(client("peek-delayed|peek-buried|peek-error 33"),
            "FOUND 32 5|later|FOUND 33 6|broken|FOUND 33 4|oops");
  EXPECT_EQ(client("reserve"), "RESERVED 34 4|held");
  EXPECT_EQ(client.figures("stats-job 34", {"reserves", "attempts"}), "2 1");
  EXPECT_EQ(client("put 0 0 60 1|x|drain off|put 0 0 60 1|x"), "DRAINING|ACCEPTING|INSERTED 36");
  EXPECT_EQ(client.figures("stats", {"current-jobs-ready"}), "2");
}

TEST(EtcdFormat, Version1KeepsTheNoteOfAnUnansweredRound) {
  using namespace server::cluster;
  EtcdStore store;
  load_fixture(store, "format-1.txt");
  const Keys keys("haricot");
  const Head head = decode_head(*store.get(keys.head), keys);
  ASSERT_GT(head.floor, 1);
  Replica replica(keys, head.floor, 1 << 20, 1);
  while (replica.applied() < head.sequence) {
    replica.apply(*store.get(keys.entry(replica.applied() + 1)));
  }
  const Note* note =
      replica.notes.find(replica.queue.find_job(storage::JobId{34})->status().holder, 3);
  ASSERT_NE(note, nullptr);
  EXPECT_EQ(note->answer.replies, "RESERVED 34 4\r\nheld\r\n");
}

}  // namespace
}  // namespace haricot::test
