// The pause of all tubes.
#include "binlog/format/encoder.hpp"
#include "tests/backup/whole_server.hpp"

namespace haricot::test {
namespace {

TEST(PauseAll, HoldsTubesThatAreMadeLaterUntilItsTimeIsOver) {
  WholeServer server;
  WireClient& worker = server.connect();
  ASSERT_EQ(server.admin("pause-all 10"), "PAUSED");
  worker("watch new");
  ASSERT_EQ(server.admin.put("a", "tube=new"), "INSERTED 1");
  EXPECT_EQ(worker("reserve"), "");
  server.pass(9s);
  EXPECT_EQ(worker.reply(), "");
  EXPECT_EQ(server.admin.figures("stats-tube new", {"pause", "pause-all", "pause-all-time-left"}),
            "0 10 0");
  EXPECT_EQ(server.engine.next_deadline(), server.queue.now() + 1s);
  server.pass(1s);
  EXPECT_EQ(worker.reply(), "RESERVED 1 1");
  EXPECT_EQ(server.admin.figures("stats", {"pause-all", "pause-all-time-left"}), "? ?");
}

TEST(PauseAll, ResumingServesWaitersInOrderAndLeavesATubesOwnPause) {
  WholeServer server;
  server.admin.put("x", "tube=a pri=2");
  server.admin.put("x", "tube=b pri=1");
  server.admin.put("x", "tube=own pri=0");
  server.admin("pause-tube own 100");
  server.admin("pause-all 100");
  std::vector<WireClient*> workers;
  for (int count = 0; count < 3; ++count) {
    WireClient& worker = *workers.emplace_back(&server.connect());
    for (const char* request : {"watch a", "watch b", "watch own", "reserve-with-timeout 1"}) {
      worker(request);
    }
  }
  server.pass(1s);
  for (WireClient* worker : workers) {
    ASSERT_EQ(worker->reply(), "TIMED_OUT");
    worker->send("reserve");
  }
  ASSERT_EQ(server.admin("pause-all 0"), "PAUSED");
  EXPECT_EQ(workers[0]->reply(), "RESERVED 2 1");
  EXPECT_EQ(workers[1]->reply(), "RESERVED 1 1");
  EXPECT_EQ(workers[2]->reply(), "");
}

TEST(PauseAll, HeldJobsAndReserveJobGoOn) {
  WholeServer server;
  fill(server.admin, 2, 1);
  server.admin("reserve");
  server.admin("pause-all 100");
  EXPECT_EQ(server.admin("delete 1"), "DELETED");
  EXPECT_EQ(server.admin("reserve-job 2"), "RESERVED 2 1");
}

TEST(PauseAll, OutlastsCompactionAndARestartAndEndsOnAFullDisk) {
  SimulatedDisk disk;
  disk.set_capacity(1 << 20);
  {
    WholeServer server({&disk});
    server.admin("pause-all 100");
    fill(server.admin, 40, 10'000);
    server.admin("flush-tube default all");
    ASSERT_NE(server.admin.figures("stats", {"binlog-oldest-index"}), "1");
  }
  WholeServer server({.disk = &disk, .wall = 1'800'000'040s});
  EXPECT_EQ(server.admin.figures("stats", {"pause-all", "pause-all-time-left"}), "100 59");
  while (server.admin.put(std::string(1000, 'x')) != "OUT_OF_MEMORY") {
  }
  EXPECT_EQ(server.admin("reserve-with-timeout 0"), "TIMED_OUT");
  EXPECT_EQ(server.admin("pause-all 0"), "PAUSED");
  EXPECT_EQ(server.admin("reserve-with-timeout 0"), "RESERVED 41 1000");
}

TEST(PauseAll, ItAndARestoreAreRefusedWhereAnEmptyLogCanGetNoRoom) {
  SimulatedDisk disk;
  WholeServer server({&disk});
  disk.set_capacity(disk.used());
  EXPECT_EQ(server.admin("pause-all 100"), "OUT_OF_MEMORY");
  EXPECT_EQ(server.admin("restore-begin"), "REFUSED disk-full");
}

TEST(PauseAll, OnlyARestoreIsEssentialToAReleaseThatKnowsNeither) {
  const auto is_essential = [](storage::Suspension suspension) {
    binlog::Encoder encoder;
    encoder.add(storage::SuspensionChanged{suspension}, {});
    return (binlog::TagReader(encoder.pieces().front()).varint() & binlog::essential) != 0;
  };
  EXPECT_FALSE(is_essential({.pause = {.length = 5s}}));
  EXPECT_TRUE(is_essential({.restore = storage::RestoreStage::jobs}));
}

}  // namespace
}  // namespace haricot::test
