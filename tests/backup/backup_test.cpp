// Taking a backup: its pieces, its limits, and readers that fall behind.
#include "tests/backup/whole_server.hpp"

namespace haricot::test {
namespace {

class Backups : public testing::Test {
 protected:
  /// Each change has 16 kB.
  void change_job_1(int times) {
    for (; times > 0; --times) {
      client("reserve-job 1");
      ASSERT_EQ(client("fail 1 16000", fmt::format("{:16000}", times)), "BURIED");
    }
  }

  WholeServer server{{.limits = {.max_job_size = 16 << 20, .max_memory = 32 << 20}}};
  WireClient& client = server.admin;
  std::string file;
};

TEST_F(Backups, OnlyTheLastPieceCanBeReadAgain) {
  fill(client, 40, 20'000);
  const std::string id = client.begin("backup-begin");
  client.read(id, file);
  const std::size_t second = file.size();
  client.read(id, file);
  client(fmt::format("backup-read {} {}", id, second));
  EXPECT_TRUE(client.block == file.substr(second));
  EXPECT_EQ(client(fmt::format("backup-read {} 0", id)), "REFUSED wrong-offset");
  EXPECT_EQ(client(fmt::format("backup-read {} {}", id, file.size() + 1)), "REFUSED wrong-offset");
  EXPECT_EQ(server.connect().read_rest(id, file), "OK 0");
  EXPECT_EQ(client.read(id, file), "OK 0");
  EXPECT_EQ(client("backup-end " + id), "ENDED");
  EXPECT_EQ(client.read(id, file), "REFUSED unknown-id");
  EXPECT_EQ(WholeServer().admin.restore(file), "RESTORED 40");
}

TEST_F(Backups, FourMayBeUnderWayAndThoseThatAreOverDoNotCount) {
  for (int whole = 0; whole < 20; ++whole) {
    client.backup();
  }
  const std::string first = client.begin("backup-begin");
  for (int more = 0; more < 3; ++more) {
    client.begin("backup-begin");
  }
  EXPECT_EQ(client("backup-begin"), "REFUSED too-many-backups");
  EXPECT_EQ(client("backup-end " + first), "ENDED");
  client.begin("backup-begin");
}

TEST_F(Backups, AReaderThatHasGoneIsGivenUpAfterAMinute) {
  const std::string gone = client.begin("backup-begin");
  const std::string kept = client.begin("backup-begin");
  server.pass(59s);
  client.read(kept, file);
  server.pass(2s);
  EXPECT_EQ(client.read_rest(kept, file), "OK 0");
  EXPECT_EQ(client(fmt::format("backup-read {} 0", gone)), "REFUSED too-slow");
}

TEST_F(Backups, AReaderThatFallsBehindFailsOnlyItsOwnBackup) {
  fill(client, 100, 20'000);
  const std::string slow = client.begin("backup-begin");
  const std::string quick = client.begin("backup-begin");
  std::string start;
  for (int piece = 0; piece < 2; ++piece) {
    client.read(slow, start);
  }
  // Twice as much changes between two pieces as each has of the snapshot.
  for (int pieces = 0; client.read(quick, file) != "OK 0"; ++pieces) {
    ASSERT_LT(pieces, 100);
    change_job_1(32);
  }
  EXPECT_EQ(client.read(slow, start), "REFUSED too-slow");
  EXPECT_EQ(WholeServer().admin.restore(file), "RESTORED 100");
}

TEST_F(Backups, JobsThatComeAndGoBetweenPiecesAreLeftOutButKeepTheirIds) {
  fill(client, 30, 20'000);
  const std::string id = client.begin("backup-begin");
  for (int piece = 0; piece < 4; ++piece) {
    fill(client, 3, 1 << 20, "tube=churn");
    client("flush-tube churn all");
    client.read(id, file);
  }
  EXPECT_LT(file.size(), 1U << 20);
  WholeServer target;
  EXPECT_EQ(target.admin.restore(file), "RESTORED 30");
  EXPECT_EQ(target.queue.highest_id(), server.queue.highest_id());
}

TEST_F(Backups, ItEndsThoughProducersAddMoreThanEachPieceHasOfTheSnapshot) {
  const std::string id = client.begin("backup-begin");
  for (int pieces = 0; client.read(id, file) != "OK 0"; ++pieces) {
    ASSERT_LT(pieces, 30);
    fill(client, 15, 20'000);
  }
}

TEST_F(Backups, TheSnapshotGoesOnWhileMoreThanAPieceOfChangesWaits) {
  fill(client, 20, 20'000);
  const std::string id = client.begin("backup-begin");
  for (int piece = 0; piece < 2; ++piece) {
    client.read(id, file);
  }
  std::string line;
  for (int pieces = 0; line != "OK 0"; ++pieces) {
    ASSERT_LT(pieces, 5);
    change_job_1(70);
    line = client.read(id, file);
  }
}

TEST_F(Backups, ABodyLargerThanTheLagGoesInPiecesWhileTheQueueChanges) {
  fill(client, 1, 6 << 20);
  const std::string id = client.begin("backup-begin");
  for (int pieces = 0; client.read(id, file) != "OK 0"; ++pieces) {
    ASSERT_LT(pieces, 100);
    ASSERT_LE(client.block.size(), 1025U * 1024);
    client.put("x");
  }
  WholeServer target({.limits = {.max_job_size = 10}});
  EXPECT_THAT(target.admin.restore(file), testing::StartsWith("RESTORED"));
  EXPECT_EQ(target.picture().at("job 1"), server.picture().at("job 1"));
}

TEST_F(Backups, ManyTubesWithNothingToStoreDoNotLookLikeTheEnd) {
  for (int tube = 0; tube < 9000; ++tube) {
    client.send(fmt::format("watch t{}", tube));
  }
  EXPECT_EQ(WholeServer().admin.restore(server.connect().backup()), "RESTORED 0");
}

TEST_F(Backups, ARestoreAndABackupExcludeEachOther) {
  const std::string id = client.begin("backup-begin");
  client.begin("restore-begin");
  EXPECT_EQ(client.read(id, file), "REFUSED restoring");
  EXPECT_EQ(client("backup-begin"), "REFUSED restoring");
}

}  // namespace
}  // namespace haricot::test
