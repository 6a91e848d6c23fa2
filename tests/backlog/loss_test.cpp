// Bodies that the disk damages, or will not give back.
#include "binlog/recover/inspection.hpp"
#include "tests/backlog/backlog.hpp"

namespace haricot::test {
namespace {

using testing::ElementsAre;

class LostBodies : public Backlog {
 protected:
  binlog::Piece piece_of(std::uint64_t id, std::size_t index = 0) const {
    return server->log().index().pieces_of(job(id)).at(index);
  }

  /// Inverts the byte that is so far into the record, which may be in a later segment.
  void flip(const binlog::Piece& piece, std::uint64_t distance) {
    binlog::Position at = piece.record;
    for (; at.offset + distance >= size_of(at.segment);
         at = {at.segment + 1, binlog::segment_header_size}) {
      distance -= size_of(at.segment) - at.offset;
    }
    disk.flip(binlog::segment_name(at.segment), at.offset + distance);
  }

  std::uint64_t size_of(std::uint32_t segment) {
    return disk.open(binlog::segment_name(segment), binlog::Disk::Mode::read)->size();
  }

  void damage_body(std::uint64_t id, std::size_t index = 0) {
    flip(piece_of(id, index), 500);
    server->queue.bodies().evict(job(id));
  }

  std::string state_of(std::uint64_t id) {
    return server->admin.figures(fmt::format("stats-job {}", id), {"state", "bytes", "body-lost"});
  }

  std::string error_of(std::uint64_t id) {
    ask(fmt::format("peek-error {}", id));
    return server->admin.block;
  }
};

TEST_F(LostBodies, TheWorkerGetsTheNextJobAndTheErrorNamesThePlace) {
  put(2);
  damage_body(1);
  EXPECT_THAT(drain(), ElementsAre(2));
  EXPECT_EQ(state_of(1), "buried 0 true");
  EXPECT_EQ(server->admin.figures("stats-job 1", {"attempts", "buries"}), "0 1");
  EXPECT_EQ(error_of(1),
            "the body is lost: haricot.00000001, offset 40: its record fails its checksum");
  EXPECT_EQ(figure("total-lost-bodies"), 1);
}

TEST_F(LostBodies, ANewBodyMendsSuchAJobForGood) {
  put(1);
  damage_body(1);
  EXPECT_EQ(ask("peek 1"), "INTERNAL_ERROR");
  EXPECT_EQ(ask("edit-job 1 10", body_of(1, 10)), "EDITED");
  restart();
  EXPECT_EQ(state_of(1), "buried 10 ?");
  EXPECT_EQ(ask("kick-job 1"), "KICKED");
  EXPECT_THAT(drain(), ElementsAre(1));
}

TEST_F(LostBodies, AScheduleKeepsTheStepThatWasInTheDamagedRecord) {
  ask("add-schedule s 1000 every=3600", body_of(1, 1000));
  ASSERT_EQ(ask("run-schedule s"), "INSERTED 1");
  flip(piece_of(1), binlog::frame_header_size + 4);
  server->queue.bodies().evict(job(1));
  EXPECT_EQ(ask("peek 1"), "INTERNAL_ERROR");
  restart();
  EXPECT_EQ(server->admin.figures("show-schedule s", {"runs", "last-job"}), "1 1");
}

TEST_F(LostBodies, AWorkerWithNoOtherJobWaitsOnUntilItsOwnTimeout) {
  put(1);
  damage_body(1);
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve-with-timeout 5"), "");
  server->pass(4s);
  EXPECT_EQ(worker.reply(), "");
  server->pass(1s);
  EXPECT_EQ(worker.reply(), "TIMED_OUT");
}

TEST_F(LostBodies, SuchAJobCannotBeRunAlsoAfterARestart) {
  put(1, "key=k");
  put(1, "state=buried");
  damage_body(1);
  for (int starts = 0; starts < 2; ++starts, restart()) {
    EXPECT_EQ(ask("peek 1"), "INTERNAL_ERROR");
    EXPECT_EQ(ask("reserve-job 1"), "INTERNAL_ERROR");
    EXPECT_EQ(ask("kick-job 1"), "NOT_FOUND");
    EXPECT_EQ(try_put("key=k"), "EXISTS 1");
  }
  EXPECT_EQ(ask("kick 10"), "KICKED 1");
  EXPECT_EQ(ask("peek-buried"), "INTERNAL_ERROR");
  EXPECT_EQ(ask("delete 1"), "DELETED");
  restart();
  EXPECT_THAT(drain(), ElementsAre(2));
}

TEST_F(LostBodies, NoByteOfARecordThatAReadHasFoundDamagedStopsAStart) {
  // The third job's record begins about 50 bytes before the end of the first segment.
  put(1, "", 16'380);
  put(1, "", 32 * 1024 - 50 - server->log().end().offset - 34);
  put(2, "", 40);
  const binlog::Piece piece = piece_of(3);
  ASSERT_EQ(piece_of(4).record.segment, piece.record.segment + 1);
  server.reset();
  const auto files = disk.contents();

  for (std::uint64_t byte = 0; byte < 2 * binlog::frame_header_size + piece.head + piece.size;
       ++byte) {
    SCOPED_TRACE(byte);
    for (const auto& [name, bytes] : files) {
      disk.plant(name, bytes);
    }
    restart();
    flip(piece, byte);
    evict_all();
    ASSERT_EQ(ask("peek 3"), "INTERNAL_ERROR");
    restart();
    ASSERT_EQ(state_of(3), "buried 0 true");
    ASSERT_THAT(drain(), ElementsAre(1, 2, 4));
    // Now the first segment goes, and the rest of the record is what the log begins with.
    ASSERT_EQ(ask("delete 3"), "DELETED");
    restart();
    ASSERT_EQ(figure("binlog-oldest-index"), 2);
  }
}

TEST_F(LostBodies, DamageBeyondTheRecordStillStopsAStart) {
  put(1);
  ASSERT_EQ(ask("pause-tube default 1"), "PAUSED");
  const binlog::Piece piece = piece_of(1);
  damage_body(1);
  flip(piece, binlog::frame_header_size + piece.head + piece.size + 1);
  ASSERT_EQ(ask("peek 1"), "INTERNAL_ERROR");
  EXPECT_THROW(restart(), binlog::Refusal);
}

TEST_F(LostBodies, AStartThatIsFirstToMeetADamagedBodyBuriesItsJob) {
  put(3);
  put(1, "", 100'000);
  damage_body(2);
  damage_body(4, 3);
  damage_body(3);
  ASSERT_EQ(ask("delete 3"), "DELETED");
  for (const auto max_disk : {setup.max_disk, std::optional<std::uint64_t>()}) {
    setup.max_disk = max_disk;
    restart();
    EXPECT_EQ(state_of(2) + ", " + state_of(4), "buried 0 true, buried 0 true");
    EXPECT_THAT(error_of(2), HasSubstr("haricot.00000001, offset 4"));
  }
  restart();
  EXPECT_EQ(state_of(4), "buried 0 true") << "after compaction has passed its parts";
  EXPECT_THAT(drain(), ElementsAre(1));
}

TEST_F(LostBodies, DamageToTheEndOfADeletedJobStopsNoStartOnceItsBeginningIsGone) {
  put(12);
  const binlog::Piece piece = piece_of(9);
  ASSERT_EQ(piece_of(10).record.segment, piece.record.segment + 1);
  flip(piece, piece.size);
  for (int id = 1; id <= 9; ++id) {
    ask(fmt::format("delete {}", id));
  }
  ASSERT_EQ(figure("binlog-oldest-index"), 2);
  restart();
  EXPECT_EQ(drain(), ids(10, 12));
}

TEST_F(LostBodies, AKickPassesThemToReachTheDelayedJobs) {
  put(1);
  put(1, "delay=100");
  damage_body(1);
  ASSERT_EQ(ask("peek 1"), "INTERNAL_ERROR");
  restart();
  EXPECT_EQ(ask("kick 10"), "KICKED 1");
  ASSERT_EQ(ask("delete 1"), "DELETED");
  EXPECT_EQ(server->queue.census().lost, 0);
}

TEST_F(LostBodies, AtTheLimitAMissingFileDoesNotEndTheServer) {
  setup.max_disk = 1 << 20;
  restart();
  const std::uint64_t jobs = put_until_refused();
  evict_all();
  disk.remove("haricot.00000001");
  EXPECT_EQ(drain(), ids(10, jobs));
  server->pass(1s);
  EXPECT_GT(put_until_refused(), jobs * 9 / 10);
}

TEST_F(LostBodies, AStartThatIsFirstToMeetDamageAheadOfABodyRefuses) {
  put(2);
  flip(piece_of(1), binlog::frame_header_size + 4);
  EXPECT_THROW(restart(), binlog::Refusal);
}

TEST_F(LostBodies, ABadBlockCostsOneBodyOfARunAndStopsNoStart) {
  setup.limits.max_memory = 8 << 20;
  restart();
  put(1, "", 100);
  put(1, "", 12'000);
  put(1, "", 100);
  disk.make_unreadable("haricot.00000001", 5000);
  evict_all();
  EXPECT_THAT(ask("peek 1"), StartsWith("FOUND"));
  EXPECT_THAT(error_of(2), HasSubstr("the disk cannot read it"));
  restart();
  EXPECT_THAT(drain(), ElementsAre(1, 3));
}

TEST_F(LostBodies, AFailureThatSaysNothingOfTheRecordLosesNothing) {
  put(1);
  for (const auto& [code, times] : {std::pair{EIO, 1U}, {ENOMEM, 3U}, {EACCES, 3U}}) {
    evict_all();
    disk.fail_reads(code, times);
    std::string reply = ask("peek 1");
    for (int pauses = 0; pauses < 3 && reply.empty(); ++pauses) {
      server->pass(100ms);
      reply = server->admin.reply();
    }
    EXPECT_EQ(reply, "FOUND 1 4000") << code;
  }
}

TEST_F(LostBodies, AMovedFolderLosesNothingButAMissingFileDoes) {
  put(20);
  evict_all();
  disk.rename("haricot.00000001", "away/segment");
  disk.rename("haricot.mark", "away/mark");
  EXPECT_EQ(ask("peek 1"), "");
  disk.rename("away/mark", "haricot.mark");
  server->pass(100ms);
  EXPECT_EQ(server->admin.reply(), "INTERNAL_ERROR");
  EXPECT_THAT(error_of(1), HasSubstr("the file is missing"));
}

TEST_F(LostBodies, CompactionGoesOnPastThemAlsoAtTheLimit) {
  setup.max_disk = 1 << 20;
  restart();
  put(1, "delay=1000", 100'000);
  const std::uint64_t jobs = 1 + put_until_refused();
  damage_body(1, 2);
  damage_body(2);
  const std::uint64_t last_segment = figure("binlog-current-index");
  while (figure("binlog-oldest-index") <= last_segment) {
    ASSERT_THAT(ask(fmt::format("reserve-job {}", jobs)), StartsWith("RESERVED"));
    ASSERT_EQ(ask(fmt::format("release {} 1024 0", jobs)), "RELEASED");
  }
  restart();
  EXPECT_EQ(state_of(1) + ", " + state_of(2), "buried 0 true, buried 0 true");
  EXPECT_EQ(drain(), ids(3, jobs));
}

TEST_F(LostBodies, ABackupAndASalvageKeepSuchAJobAsItIs) {
  put(3);
  damage_body(2);
  const std::string file = server->admin.backup();
  const Picture before = server->picture();
  ASSERT_EQ(state_of(2), "buried 0 true");

  WholeServer plain;
  EXPECT_EQ(plain.admin.restore(file), "RESTORED 3");
  EXPECT_EQ(plain.picture(), before);
  EXPECT_EQ(plain.admin("peek 2"), "INTERNAL_ERROR");

  storage::Queue inspected(server->queue.now());
  inspected.bodies().turn_on(0);
  const binlog::Inspection found = binlog::inspect(disk, inspected, server->clock, nullptr);
  EXPECT_TRUE(found.damage.empty());
  EXPECT_EQ(inspected.bodies().footprint(), 0);
  SimulatedDisk target;
  binlog::write_salvaged(target, inspected, {{32 * 1024}, server->clock}, found.bodies);
  EXPECT_EQ(WholeServer({.disk = &target}).picture(), before);
}

}  // namespace
}  // namespace haricot::test
