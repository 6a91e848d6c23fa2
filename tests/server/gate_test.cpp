// The commit gate, over storage that the test moves on, holds back or fails.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

using Gate = Transcript;

TEST_F(Gate, HoldsAReplyUntilItsBatchIsCommitted) {
  durability.hold();
  EXPECT_EQ(admin("put 0 0 60 1|a"), "");
  EXPECT_EQ(worker("put 0 0 60 1|b"), "");
  durability.commit(1);
  EXPECT_EQ(admin.replies(), "INSERTED 1");
  EXPECT_EQ(worker.replies(), "");
  durability.commit(2);
  EXPECT_EQ(worker.replies(), "INSERTED 2");
}

TEST_F(Gate, HoldsWhatShowsAJobButNotWhatShowsNone) {
  durability.hold();
  admin("put 0 0 60 1|a");
  EXPECT_EQ(worker("use t"), "USING t");
  EXPECT_EQ(worker("peek 1"), "");
  durability.commit(1);
  EXPECT_EQ(worker.replies(), "FOUND 1 1|a");
}

TEST_F(Gate, AFirstDeliveryWaitsOnlyForItsOwnPut) {
  admin("put 0 0 60 1|a");
  durability.hold();
  admin("put 0 0 60 1|b");
  EXPECT_EQ(worker("reserve"), "RESERVED 1 1|a");
  EXPECT_EQ(worker("reserve"), "");
  durability.commit(2);
  EXPECT_EQ(worker.replies(), "RESERVED 2 1|b");
}

TEST_F(Gate, FailsTheRepliesOfBatchesThatWillNeverCommit) {
  Peer& late = connect();
  Peer& bystander = connect();
  durability.hold();
  admin("put 0 0 60 1|a");
  worker("use t|put 0 0 60 1|b|put 0 0 60 1|c");
  durability.commit(1);
  durability.fail();
  EXPECT_EQ(admin.replies(), "INSERTED 1");
  EXPECT_EQ(worker.replies(), "");
  EXPECT_TRUE(worker.closed());

  EXPECT_EQ(late("peek 2"), "");
  EXPECT_TRUE(late.closed());
  EXPECT_EQ(bystander("list-tube-used"), "USING default");
}

TEST_F(Gate, ACommandWaitsForItsKindOfRoomAndIsCountedOnce) {
  admin("put 0 0 60 1|a|put 0 0 60 1|b");
  admin("reserve");
  durability.allow_up_to(storage::Step::reservation);
  EXPECT_EQ(admin("release 1 0 0"), "");
  EXPECT_EQ(worker("reserve|delete 2"), "RESERVED 2 1|b|DELETED");
  durability.allow_up_to(storage::Step::other);
  engine.run_turn();
  EXPECT_EQ(admin.replies(), "RELEASED");
  EXPECT_EQ(admin.figures("stats", {"cmd-release"}), "1");
}

TEST_F(Gate, AWriteBetweenTurnsIsFollowedByATurnToSyncIt) {
  durability.write_only_at_flush();
  run_turns(engine);
  admin.send(repeated("put 0 0 60 1|a", 64));
  EXPECT_TRUE(admin.received().ends_with("INSERTED 64"));
  EXPECT_LE(engine.next_deadline(), queue.now());
}

TEST_F(Gate, ARefusedPutGivesThoseBeforeItAnotherTry) {
  admin("put 0 0 60 1|a|reserve");
  durability.allow_up_to(storage::Step::reservation);
  durability.admit_as(storage::Admission::later);
  EXPECT_EQ(admin("release 1 0 0"), "");
  EXPECT_EQ(worker("put 0 0 60 1|b"), "");

  durability.admit_as(storage::Admission::refused);
  engine.run_turn();
  EXPECT_EQ(worker.received(), "OUT_OF_MEMORY");
  durability.allow_up_to(storage::Step::other);
  EXPECT_EQ(admin.replies(), "RELEASED");
}

TEST_F(Gate, ATimeoutThatHasNoRoomHoldsUpNoOtherTimer) {
  admin("put 0 0 1 1|a|reserve|put 0 3 60 1|b");
  durability.allow_up_to(storage::Step::reservation);
  worker("reserve-with-timeout 2|reserve");
  pass(4s);
  EXPECT_EQ(worker.replies(), "TIMED_OUT|RESERVED 2 1|b");
  EXPECT_EQ(job(1, {"state"}), "reserved");
  durability.allow_up_to(storage::Step::other);
  pass(100ms);
  EXPECT_EQ(job(1, {"state", "timeouts"}), "ready 1");
}

}  // namespace
}  // namespace haricot::server
