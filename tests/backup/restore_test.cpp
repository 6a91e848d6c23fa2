// Restoring: what a server does until the restore is whole, and all that can cut one short.
#include <cstring>

#include "tests/backup/whole_server.hpp"

namespace haricot::test {
namespace {

class Restores : public testing::Test {
 protected:
  Restores() { restart(); }

  void restart(server::Limits limits = {}) {
    target.reset();
    disk.cut_power();
    target.emplace(WholeServer::Setup{&disk, limits});
  }

  WireClient& client() { return target.value().admin; }
  storage::Queue& queue() { return target.value().queue; }

  /// Gives the id.
  std::string restore_half(std::string_view file) {
    std::string id = client().begin("restore-begin");
    EXPECT_EQ(client().write(id, file.substr(0, file.size() / 2)), "ACCEPTED");
    EXPECT_GT(queue().census().jobs, 0U);
    return id;
  }

  void expect_unfinished() {
    EXPECT_EQ(client().figures("stats", {"restoring", "draining"}), "true false");
    EXPECT_EQ(client()("put 0 0 60 1", "x"), "DRAINING");
    EXPECT_EQ(client()("reserve-with-timeout 0"), "TIMED_OUT");
    EXPECT_EQ(client()("reserve-job 1"), "NOT_FOUND");
  }

  SimulatedDisk disk;
  std::optional<WholeServer> target;
};

TEST_F(Restores, AServerWithAJobRefusesAndIsLeftAsItWas) {
  client().put("mine", "delay=9");
  EXPECT_EQ(client()("restore-begin"), "REFUSED not-empty");
  EXPECT_EQ(client()("restore-abandon"), "REFUSED not-restoring");
  EXPECT_EQ(client().put("next"), "INSERTED 2");
}

TEST_F(Restores, NewIdsAreAboveBothSidesHighest) {
  WholeServer source;
  fill(source.admin, 5, 1);
  source.admin("delete 5");
  const std::string file = source.admin.backup();
  ASSERT_EQ(client().restore(file), "RESTORED 4");
  restart();
  EXPECT_EQ(client().put("x"), "INSERTED 6");
  client()("flush-tube default all");
  ASSERT_EQ(client().restore(file), "RESTORED 4");
  EXPECT_EQ(client().put("x"), "INSERTED 7");
}

TEST_F(Restores, AWaitingWorkerGetsAJobOnlyOnceTheRestoreIsWhole) {
  const std::string file = backup_of(60, 10'000);
  WireClient& early = target.value().connect();
  WireClient& late = target.value().connect();
  early.send("reserve");
  const std::string id = restore_half(file);
  late.send("reserve");
  ASSERT_EQ(client().write(id, file), "ACCEPTED");
  expect_unfinished();
  EXPECT_EQ(early.reply() + late.reply(), "");
  EXPECT_EQ(client()("restore-end " + id), "RESTORED 60");
  EXPECT_EQ(early.reply() + late.reply(), "RESERVED 1 10000RESERVED 2 10000");
  EXPECT_EQ(client()("restore-end " + id), "RESTORED 60");
  EXPECT_EQ(client().figures("stats", {"restoring"}), "?");
}

TEST_F(Restores, ItStaysUnfinishedAcrossCompactionAndARestart) {
  const std::string file = backup_of(60, 10'000);
  const std::string id = restore_half(file);
  const std::string first_segment = client().figures("stats", {"binlog-oldest-index"});
  for (int job = 3; job < 60; ++job) {
    client()(fmt::format("delete {}", job));
  }
  ASSERT_NE(client().figures("stats", {"binlog-oldest-index"}), first_segment);
  restart();
  expect_unfinished();
  EXPECT_EQ(client().write(id, file), "REFUSED unknown-id");
  EXPECT_EQ(client().restore(file), "RESTORED 60");
  restart();
  EXPECT_EQ(client()("reserve"), "RESERVED 1 10000");
}

TEST_F(Restores, ASecondRestoreEndsTheFirstAndDiscardsItsPartInSlices) {
  const std::string first = backup_of(1500, 1);
  const std::string id = client().begin("restore-begin");
  ASSERT_EQ(client().write(id, first), "ACCEPTED");
  const std::uint64_t part = queue().census().jobs;
  WireClient& other = target.value().connect();
  other.send("restore-begin");
  EXPECT_EQ(queue().census().jobs, part - server::restore_steps_per_turn);
  EXPECT_THAT(other.reply(), testing::StartsWith("STARTED"));
  EXPECT_EQ(client().write(id, first), "REFUSED unknown-id");
  EXPECT_EQ(other.restore(backup_of(2, 1)), "RESTORED 2");
}

TEST_F(Restores, AMarkFromBeforeItsEndIsUnknown) {
  const std::string file = backup_of(60, 10'000);
  const auto take_mark = [&] { return client()("mark").substr(std::strlen("MARKED ")); };
  const std::string id = restore_half(file);
  const std::string early = take_mark();
  client().write(id, file);
  client()("restore-end " + id);
  EXPECT_EQ(client()("flush-tube default ready mark=" + early), "UNKNOWN_MARK");
  EXPECT_EQ(client()("flush-tube default ready mark=" + take_mark()), "FLUSHED 60");
}

TEST_F(Restores, AFeedThatBeganMeanwhileGivesEachJobOnce) {
  const std::string file = backup_of(60, 10'000);
  const std::string id = restore_half(file);
  binlog::FrameQueue frames;
  std::uint64_t given = 0;
  binlog::Feed feed(queue(), frames, {}, 1 << 20, [&](auto... /*place*/) { ++given; });
  client().write(id, file);
  EXPECT_TRUE(feed.fill(1 << 20));
  EXPECT_EQ(given, 60U);
}

TEST_F(Restores, APieceIsAppliedInSlices) {
  const std::string file = backup_of(1500, 1);
  const std::string id = client().begin("restore-begin");
  client().send(fmt::format("restore-write {} 0 {}", id, file.size()), file);
  EXPECT_LE(queue().census().jobs, std::uint64_t{server::restore_steps_per_turn});
  EXPECT_EQ(client().reply(), "ACCEPTED");
  EXPECT_EQ(queue().census().jobs, 1500U);
}

TEST_F(Restores, APieceMustFollowTheLastAndHasALimitOfItsOwn) {
  const std::string file = backup_of(30, 10'000);
  const std::string id = client().begin("restore-begin");
  EXPECT_EQ(client().write(id, file, 1), "REFUSED wrong-offset");
  EXPECT_EQ(client().write(id, file, 0, protocol::max_restore_piece + 1), "JOB_TOO_BIG");
  EXPECT_EQ(client().write(id, file), "ACCEPTED");
}

TEST_F(Restores, AbandoningKeepsTheServersOwnSettings) {
  client()("configure-tube mail max-jobs=7");
  restore_half(backup_of(60, 10'000));
  EXPECT_EQ(client()("restore-abandon"), "ENDED");
  restart();
  EXPECT_EQ(queue().census().jobs, 0U);
  EXPECT_EQ(client().figures("stats-tube mail", {"max-jobs", "max-attempts"}), "7 \"default\"");
  EXPECT_EQ(client().put("x"), "INSERTED 61");
}

TEST_F(Restores, AbandoningKeepsTheProgressOfTheServersOwnSchedules) {
  WholeServer source;
  source.admin("add-schedule s 0 every=1d", "");
  const std::string backup = source.admin.begin("backup-begin");
  ASSERT_EQ(source.admin("pause-schedule s"), "PAUSED");
  std::string file;
  ASSERT_EQ(source.admin.read_rest(backup, file), "OK 0");

  client()("add-schedule s 0 every=1d", "");
  ASSERT_EQ(client().write(client().begin("restore-begin"), file), "ACCEPTED");
  EXPECT_EQ(client()("restore-abandon"), "ENDED");
  EXPECT_EQ(client().figures("show-schedule s", {"paused"}), "false");
  ASSERT_EQ(client().restore(file), "RESTORED 0");
  EXPECT_EQ(client().figures("show-schedule s", {"paused"}), "true");
}

TEST_F(Restores, SettingsThatItHadBegunToStoreAreDiscardedWithIt) {
  WholeServer source;
  for (int tube = 0; tube < 1500; ++tube) {
    source.admin(fmt::format("configure-tube t{} max-jobs=1", tube));
  }
  restart({.max_tubes = 1501});
  client()("use one-too-many");
  ASSERT_EQ(client().restore(source.admin.backup()), "REFUSED max-tubes");
  restart();
  ASSERT_EQ(queue().tubes().configured(), 1499U);
  EXPECT_EQ(client().restore(backup_of(1, 1)), "RESTORED 1");
  EXPECT_EQ(queue().tubes().configured(), 1U);
}

TEST_F(Restores, ItKeepsAPauseOfAllTubesButNotDrainMode) {
  WholeServer source;
  source.admin("pause-all 90");
  source.admin("drain on");
  client()("configure-tube own max-jobs=7");
  ASSERT_EQ(client().restore(source.admin.backup()), "RESTORED 0");
  EXPECT_EQ(client().figures("stats", {"pause-all", "draining"}), "90 false");
  ASSERT_EQ(client().restore(backup_of(1, 1)), "RESTORED 1");
  EXPECT_EQ(client().figures("stats-tube own", {"pause-all", "max-jobs"}), "90 7");
}

TEST_F(Restores, ALimitOfTheServerIsNamedAndLeavesItUnfinished) {
  const std::string small_jobs = backup_of(1000, 2000);
  const std::string large_job = backup_of(1, 2 << 20);
  for (const std::string& file : {small_jobs, large_job}) {
    restart({.max_memory = 1 << 20});
    EXPECT_EQ(client().restore(file, 30'000), "REFUSED max-memory");
    expect_unfinished();
    EXPECT_EQ(client()("restore-abandon"), "ENDED");

    restart();
    disk.set_capacity(1 << 20);
    EXPECT_EQ(client().restore(file), "REFUSED disk-full");
    expect_unfinished();
    EXPECT_EQ(client()("restore-abandon"), "ENDED");
    disk.set_capacity(1 << 30);
  }
  restart();
  EXPECT_EQ(client().restore(large_job), "RESTORED 1");
  const Picture whole = target.value().picture();
  restart();
  EXPECT_EQ(target.value().picture(), whole);
}

TEST_F(Restores, AfterAKillAtAnyStepItIsWholeOrUnfinishedOrNotBegun) {
  WholeServer source;
  source.admin("configure-tube mail max-attempts=3");
  fill(source.admin, 3, 20'000);
  const std::string file = source.admin.backup();
  int unfinished = 0;
  for (std::size_t step = 0; target.value().picture() != source.picture(); ++step) {
    disk.plan(SimulatedDisk::Fault::kill, step);
    try {
      client().restore(file);
    } catch (const Killed&) {
      target.reset();
    }
    disk.cancel_plan();
    restart();
    if (queue().suspension().restoring()) {
      ++unfinished;
      ASSERT_EQ(client()("restore-abandon"), "ENDED");
    } else if (!target.value().picture().empty()) {
      ASSERT_EQ(target.value().picture(), source.picture());
    }
  }
  EXPECT_GT(unfinished, 3);
}

}  // namespace
}  // namespace haricot::test
