// Storage that stalls costs no worker its job, and no setting its place in the log.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Stall : public Transcript {
 protected:
  void reserve_with_ttr_of_6() {
    admin("put 0 0 6 1|a");
    EXPECT_EQ(worker("reserve"), "RESERVED 1 1|a");
    rival("reserve");
  }

  /// The end of a disk task always brings a turn.
  void recover() {
    durability.stall(false);
    durability.admit_as(storage::Admission::granted);
    durability.commit(durability.progress().appended);
    engine.set_time(queue.now(), engine.clock());
    engine.run_turn();
  }

  void impose(std::uint32_t max_jobs) {
    const std::string text = "max-jobs=" + std::to_string(max_jobs);
    engine.impose_settings(
        "t", protocol::parse_options(text, protocol::option::of_tube).options.settings);
    run_turns(engine);
  }

  Peer& rival = connect();
};

TEST_F(Stall, ACommandThatWaitsForRoomBeatsTheTimer) {
  reserve_with_ttr_of_6();
  durability.stall(true);
  pass(3s);
  EXPECT_EQ(worker("delete 1"), "");
  pass(4s);
  recover();
  EXPECT_EQ(worker.replies(), "DELETED");
  EXPECT_EQ(rival.replies(), "");
}

TEST_F(Stall, SoDoesOneBehindAReplyAtTheGate) {
  reserve_with_ttr_of_6();
  durability.hold();
  pass(3s);
  worker("put 0 60 6 1|b");
  worker("bury 1 0");
  pass(4s);
  recover();
  EXPECT_EQ(worker.replies(), "INSERTED 2");
  recover();
  EXPECT_EQ(worker.replies(), "BURIED");
  EXPECT_EQ(rival.replies(), "");
}

TEST_F(Stall, SoDoesOneThatTheServerHasNotRead) {
  reserve_with_ttr_of_6();
  worker.leave_in_socket("touch 1\r\n");
  engine.set_time(queue.now() + 7s, engine.clock());
  engine.run_turn();
  worker.read();
  EXPECT_EQ(worker.replies(), "TOUCHED");
  EXPECT_EQ(rival.replies(), "");
}

TEST_F(Stall, AWorkerThatSentNothingStillTimesOut) {
  reserve_with_ttr_of_6();
  durability.stall(true);
  pass(7s);
  recover();
  EXPECT_EQ(rival.replies(), "RESERVED 1 1|a");
}

TEST_F(Stall, InputThatCameLatePutsNothingOff) {
  reserve_with_ttr_of_6();
  worker.leave_in_socket("use a\r\n");
  pass(6s);
  EXPECT_EQ(rival.replies(), "");
  worker.read();
  worker.leave_in_socket("delete 1\r\n");
  pass(1ms);
  EXPECT_EQ(rival.replies(), "RESERVED 1 1|a");
}

TEST_F(Stall, NorDoesAWorkerThatReadsNoReplies) {
  reserve_with_ttr_of_6();
  worker.accept(0);
  worker("use a");
  worker("delete 1");
  pass(7s);
  EXPECT_EQ(rival.replies(), "RESERVED 1 1|a");
}

TEST_F(Stall, ADeliveryThatWasHeldAtTheGateHasItsWholeTtr) {
  durability.hold();
  admin("put 0 0 6 1|a");
  worker("reserve");
  pass(7s);
  recover();
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
  EXPECT_EQ(job(1, {"state", "time-left", "timeouts"}), "reserved 5 0");
}

TEST_F(Stall, SoHasOneWhoseWriteStalled) {
  admin("put 0 1 6 1|a");
  worker("reserve");
  engine.set_time(queue.now() + 1s, engine.clock());
  engine.time_writes_by([written = queue.now() + 7s] { return written; });
  engine.run_turn();
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
  EXPECT_EQ(job(1, {"state", "age", "time-left"}), "reserved 8 5");
}

TEST_F(Stall, BytesThatNeverReachTheSessionPutOffATimeoutOnlyBriefly) {
  reserve_with_ttr_of_6();
  worker.leave_in_socket("half of a TLS record");
  pass(7s);
  EXPECT_EQ(rival.replies(), "RESERVED 1 1|a");
}

TEST_F(Stall, ImposedSettingsHoldAtOnceAndAreStoredWhenThereIsRoom) {
  for (const auto admission : {storage::Admission::later, storage::Admission::refused}) {
    const Sequence before = durability.progress().appended;
    durability.admit_as(admission);
    impose(static_cast<std::uint32_t>(before) + 1);
    EXPECT_EQ(queue.find_tube("t")->settings().max_jobs, before + 1);
    EXPECT_EQ(durability.progress().appended, before);
    recover();
    EXPECT_EQ(durability.progress().appended, before + 1);
  }
}

TEST_F(Stall, SettingsThatAreNotStoredAreNotAcknowledged) {
  durability.admit_as(storage::Admission::refused);
  impose(5);
  EXPECT_EQ(admin("configure-tube t max-jobs=5"), "OUT_OF_MEMORY");
  durability.admit_as(storage::Admission::later);
  EXPECT_EQ(admin("configure-tube t max-jobs=5"), "");
  recover();
  EXPECT_EQ(admin.replies(), "CONFIGURED");
  EXPECT_EQ(durability.progress().appended, 1U);
}

TEST_F(Stall, MoreInputDoesNotCostAPlaceInLine) {
  durability.admit_as(storage::Admission::later);
  admin("put 0 0 6 1|a");
  worker("put 0 0 6 1|b");
  admin.send("use t");
  recover();
  EXPECT_EQ(admin.replies(), "INSERTED 1|USING t");
  EXPECT_EQ(worker.replies(), "INSERTED 2");
}

}  // namespace
}  // namespace haricot::server
