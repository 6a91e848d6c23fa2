// Groups where random runs seldom get: with more waiting jobs than one turn takes, and with a
// journal that is short of room.
#include "tests/storage/journalled_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Waiting : public JournalledQueue {
 protected:
  Job& put_member() { return put({.tube = "members", .group = "g"}); }
  JobId put_waiters(std::size_t count) {
    return put_many(count, {.tube = "waiters", .wait_for = "g"});
  }
  std::uint64_t done() const { return queue.groups().stored("g").done; }

  static std::vector<JobState> all_states() {
    return {JobState::delayed, JobState::ready, JobState::buried};
  }
};

TEST_F(Waiting, ACrowdStartsInSlicesOldestFirst) {
  configure("waiters", "ordered=true");
  Job& member = put_member();
  const JobId first = put_waiters(crowd);
  Client& worker = worker_of({"waiters"});
  wait(worker);
  queue.remove(member);
  ASSERT_EQ(awaited, std::vector{first});
  EXPECT_LT(count("waiters", JobState::ready), 10U);
  queue.remove(job(first));
  for (JobId id = next(first); queue.census().jobs > 0; id = next(id)) {
    ASSERT_LE(take_turn(), slice);
    Job* reserved = queue.reserve(worker);
    ASSERT_EQ(reserved, &job(id));
    queue.remove(*reserved);
  }
  EXPECT_TRUE(queue.groups().all().empty());
}

TEST_F(Waiting, AJobWithADelayWaitsForBoth) {
  Job& member = put_member();
  const Job& soon = put({.status = {.delay = 1s}, .tube = "t", .wait_for = "g"});
  const Job& late = put({.status = {.delay = 3s}, .tube = "t", .wait_for = "g"});
  pass(2s);
  EXPECT_EQ(soon.state(), JobState::delayed);
  queue.remove(member);
  EXPECT_EQ(soon.state(), JobState::ready);
  EXPECT_EQ(late.state(), JobState::delayed);
  pass(1s);
  EXPECT_EQ(late.state(), JobState::ready);
}

TEST_F(Waiting, ALargeGroupHoldsUpNoSmallOne) {
  Job& member = put_member();
  put_waiters(crowd);
  Job& other_member = put({.tube = "members", .group = "small"});
  const JobId waiter = put({.tube = "u", .wait_for = "small"}).id();
  queue.remove(member);
  queue.remove(other_member);
  EXPECT_EQ(job(waiter).state(), JobState::ready);
}

TEST_F(Waiting, ALaterMemberThatFailsBuriesNoneOfThoseThatAreStarting) {
  Job& member = put_member();
  put_waiters(crowd);
  queue.remove(member);
  put_member();
  const JobId late = put_waiters(1);
  EXPECT_EQ(sweep({Sweep::Action::flush, "members", {JobState::ready}}), 1U);
  pass(0s);
  EXPECT_EQ(count("waiters", JobState::ready), crowd);
  EXPECT_EQ(job(late).status().failure, Failure::flushed);
}

TEST_F(Waiting, AnExpiryBuriesACrowdInSlicesAndItsMemberIsNotDeliveredMeanwhile) {
  configure("members", "ttl=1");
  put_member();
  put_waiters(crowd);
  Client& worker = worker_of({"members", "waiters"});
  skip(1s);
  while (has_work()) {
    ASSERT_LE(take_turn(), slice + 1);
    ASSERT_EQ(queue.reserve(worker), nullptr);
  }
  EXPECT_EQ(count("waiters", JobState::buried), crowd);
  EXPECT_EQ(queue.totals().expired, 1U);
}

TEST_F(Waiting, SoDoesADiscard) {
  configure("members", "keep-failed=1");
  put({.status = {.state = JobState::buried}, .tube = "members", .group = "g"});
  const JobId first = put_waiters(crowd);
  skip(1s);
  while (has_work()) {
    ASSERT_LE(take_turn(), slice + 1);
  }
  EXPECT_EQ(count("waiters", JobState::buried), crowd);
  EXPECT_EQ(job(first).status().failure, Failure::discarded);
  EXPECT_EQ(queue.totals().discarded, 1U);
}

TEST_F(Waiting, SoDoesAFlush) {
  put_member();
  put_waiters(crowd);
  Sweep flush({Sweep::Action::flush, "members", {JobState::ready}}, queue);
  for (bool has_ended = false; !has_ended; take_turn()) {
    const std::size_t before = batches.size();
    has_ended = flush.run(queue, slice);
    ASSERT_LE(batches.size(), before + slice + 1);
  }
  EXPECT_EQ(count("waiters", JobState::buried), crowd);
  EXPECT_EQ(flush.count(), 1U);
}

TEST_F(Waiting, AFlushOfAllStatesTakesTheJobsThatItHasBuried) {
  for (const char* scope : {"t", "t within=t", "*"}) {
    put({.status = {.delay = 1s}, .tube = "t", .group = "g"});
    put_many(2 * slice, {.tube = "t", .wait_for = "g"});
    EXPECT_EQ(sweep({Sweep::Action::flush, scope, all_states()}), 2 * slice + 1) << scope;
  }
}

TEST_F(Waiting, AlsoOneThatWasOnceKickedBackToWaiting) {
  put({.status = {.delay = 1s}, .tube = "t", .group = "g"});
  queue.kick_in_turn(put({.status = {.state = JobState::buried}, .tube = "t", .wait_for = "g"}));
  EXPECT_EQ(sweep({Sweep::Action::flush, "t", all_states()}), 2U);
}

TEST_F(Waiting, WithoutRoomTheQueueSleepsAndTheJobStartsLater) {
  Job& member = put_member();
  const JobId waiter = put_waiters(1);
  room = Step::reservation;
  queue.remove(member);
  EXPECT_TRUE(job(waiter).is_waiting());
  EXPECT_EQ(queue.next_deadline(), never);
  room = Step::other;
  pass(0s);
  EXPECT_EQ(job(waiter).state(), JobState::ready);
}

TEST_F(Waiting, AMemberStaysUntilThereIsRoomToBuryThoseThatWait) {
  configure("members", "ttl=1");
  put_member();
  const JobId waiter = put_waiters(1);
  room = Step::reservation;
  skip(1s);
  EXPECT_EQ(queue.next_deadline(), never);
  Sweep flush({Sweep::Action::flush, "members", {JobState::ready}}, queue);
  EXPECT_FALSE(flush.run(queue, slice));
  EXPECT_EQ(flush.waits_for(), Sweep::Obstacle::room);
  EXPECT_EQ(take_turn(), 0U);
  EXPECT_EQ(queue.census().jobs, 2U);
  room = Step::other;
  pass(0s);
  EXPECT_EQ(job(waiter).status().failure, Failure::expired);
}

TEST_F(Waiting, AGroupThatAFlushHasEmptiedCountsAfresh) {
  put_member();
  queue.remove(put_member());
  ASSERT_EQ(done(), 1U);
  sweep({Sweep::Action::flush, "members", {JobState::ready}});
  put_member();
  EXPECT_EQ(done(), 0U);
}

TEST_F(Waiting, AJobThatWaitsIsNoRetryAndHoldsNoOrderedLane) {
  configure("t", "ordered=true");
  const Job& member = put({.tube = "t", .group = "g"});
  put({.status = {.counters = {.attempts = 2}}, .tube = "t", .wait_for = "g"});
  EXPECT_EQ(queue.reserve(worker_of({"t"})), &member);
}

}  // namespace
}  // namespace haricot::storage
