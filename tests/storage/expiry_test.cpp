// Expiry and `keep-failed` where random runs seldom get: with more jobs than one turn takes, and
// with a journal that is short of room.
#include "tests/storage/journalled_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Expiry : public JournalledQueue {
 protected:
  /// It outlasts its tube's `ttl`, and comes after the tube's other jobs.
  JobId put_fresh(std::string_view tube) {
    return put({.status = {.priority = usual, .expires = never}, .tube = tube}).id();
  }

  /// Leaves the worker waiting at a tube that has so many expired jobs, and then two fresh ones.
  /// They expire after a crowd in another tube. Gives the first fresh job.
  JobId wait_behind(std::size_t expired, Client& worker) {
    configure("crowded", "ttl=1");
    put_many(crowd, {.tube = "crowded"});
    configure("t", "ttl=2 max-reserved=0");
    put_many(expired, {.tube = "t"});
    const JobId fresh = put_fresh("t");
    put_fresh("t");
    wait(worker);
    skip(2s);
    configure("t", "");
    EXPECT_TRUE(awaited.empty());
    return fresh;
  }
};

TEST_F(Expiry, ComesInSlices) {
  configure("t", "ttl=1");
  put_many(crowd, {.tube = "t"});
  skip(1s);
  while (has_work()) {
    ASSERT_EQ(take_turn(), slice);
  }
  EXPECT_EQ(queue.totals().expired, crowd);
  EXPECT_EQ(queue.next_deadline(), never);
}

TEST_F(Expiry, AReserveDoesLittleAtATimeAndGetsOnlyFreshJobs) {
  configure("t", "ttl=1 on-expiry=bury");
  put_many(crowd, {.tube = "t"});
  const JobId fresh = put_fresh("t");
  Client& worker = worker_of({"t"});
  skip(1s);
  Reserved found;
  do {
    const std::size_t before = batches.size();
    found = queue.try_to_reserve(worker);
    ASSERT_GT(batches.size(), before);
    ASSERT_LT(batches.size(), before + 10);
  } while (found.hold_up == Reserved::HoldUp::expired_jobs);
  EXPECT_EQ(found.job, &job(fresh));
  EXPECT_EQ(count("t", JobState::buried), crowd);
}

TEST_F(Expiry, AWaiterGetsTheFreshJobBehindACrowd) {
  const JobId fresh = wait_behind(crowd, worker_of({"t"}));
  while (has_work()) {
    ASSERT_LE(take_turn(), 2 * slice + 1);
  }
  EXPECT_EQ(awaited, std::vector{fresh});
  EXPECT_EQ(queue.totals().expired, 2 * crowd);
}

TEST_F(Expiry, AWaiterIsNotHeldUpByTheExpiriesOfOtherTubes) {
  const JobId fresh = wait_behind(3, worker_of({"t"}));
  take_turn();
  EXPECT_EQ(awaited, std::vector{fresh});
}

TEST_F(Expiry, AWorkerThatHasWaitedInVainFindsTheFreshJob) {
  Client& worker = worker_of({"t", "u"});
  // With many tubes that have jobs, a reserve goes by what its worker remembers of its own.
  for (int tube = 0; tube < 50; ++tube) {
    put("other" + std::to_string(tube), "", urgent);
  }
  const JobId fresh = wait_behind(3, worker);
  queue.stop_waiting(worker);
  const JobId less_urgent = put("u", "", Priority{2000}).id();
  EXPECT_EQ(queue.reserve(worker), &job(fresh));
  EXPECT_EQ(job(less_urgent).state(), JobState::ready);
}

TEST_F(Expiry, WithWorkersInBetweenNoExpiredJobIsDeliveredAndNoFreshOneIsLeft) {
  configure("a", "on-expiry=bury");
  configure("b", "ordered=true");
  configure("c", "max-reserved=1 weight=2");
  const Names tubes{"a", "b", "c"};
  std::mt19937 random(1);
  for (std::size_t each = 0; each < 2 * crowd; ++each) {
    const TimePoint expires = each % 20 == 0 ? never : TimePoint(Millis(1 + random() % 20));
    put({.status = {.delay = Millis(random() % 10), .expires = expires},
         .tube = tubes[each % 3],
         .lane = each % 3 == 1 ? std::to_string(each % 7) : ""});
  }
  const std::array workers{&worker_of(tubes), &worker_of({"a"}), &worker_of({"b", "c"}),
                           &worker_of({"c"})};
  const auto is_waiting = [](const Client* worker) { return worker->waiting(); };
  std::size_t done = 0;
  while (queue.next_deadline() != never || !std::ranges::all_of(workers, is_waiting)) {
    skip(Millis(random() % 2));
    take_turn();
    Client& worker = *workers.at(random() % workers.size());
    if (!worker.held.empty()) {
      const JobStatus status = worker.held.top().status();
      ASSERT_FALSE(status.is_expired(worker.held.top().reserved_at()));
      queue.remove(worker.held.top());
      ++done;
    } else if (!worker.waiting()) {
      const Reserved found = queue.try_to_reserve(worker);
      if (found.job == nullptr && found.hold_up == Reserved::HoldUp::none) {
        queue.wait(worker, never);
      }
    }
  }
  EXPECT_EQ(queue.census().jobs, count("a", JobState::buried));
  EXPECT_EQ(done + queue.totals().expired, 2 * crowd);
  EXPECT_GE(done, 2 * crowd / 20);
  EXPECT_GT(queue.totals().expired, crowd);
}

TEST_F(Expiry, WithoutRoomTheQueueSleepsAndLosesNothing) {
  configure("t", "ttl=1 key-ttl=1");
  configure("failed", "keep-failed=1");
  queue.remove(put({.tube = "t", .key = "k"}));
  put("t");
  put({.status = {.state = JobState::buried}, .tube = "failed"});
  Client& worker = worker_of({"t"});
  room.reset();
  skip(1s);
  EXPECT_EQ(queue.next_deadline(), never);
  EXPECT_EQ(take_turn(), 0U);
  EXPECT_EQ(queue.try_to_reserve(worker).hold_up, Reserved::HoldUp::room);
  room = Step::removal;
  ASSERT_TRUE(has_work());
  take_turn();
  EXPECT_EQ(queue.census().jobs + queue.kept_keys().size(), 0U);
}

TEST_F(Expiry, ABurialWaitsForMoreRoomThanARemoval) {
  configure("t", "ttl=1 on-expiry=bury");
  const JobId id = put("t").id();
  Client& worker = worker_of({"t"});
  room = Step::reservation;
  skip(1s);
  EXPECT_FALSE(has_work());
  EXPECT_EQ(take_turn(), 0U);
  EXPECT_EQ(queue.try_to_reserve(worker).hold_up, Reserved::HoldUp::room);
  room = Step::other;
  pass(0s);
  EXPECT_EQ(job(id).status().failure, Failure::expired);
}

TEST_F(Expiry, NothingExpiresOrStartsDuringARestore) {
  configure("t", "ttl=1 keep-failed=1");
  Job& member = put({.tube = "u", .group = "g"});
  const JobId waiter = put({.tube = "u", .wait_for = "g"}).id();
  put("t");
  put({.status = {.state = JobState::buried}, .tube = "t"});
  queue.suspend({.restore = RestoreStage::jobs});
  queue.remove(member);
  pass(2s);
  EXPECT_EQ(queue.census().jobs, 3U);
  EXPECT_TRUE(job(waiter).is_waiting());
  queue.suspend({});
  pass(1s);
  EXPECT_EQ(queue.census().jobs, 1U);
  EXPECT_EQ(job(waiter).state(), JobState::ready);
}

TEST_F(Expiry, KeepFailedOnAPatternDiscardsInSlicesWhatIsAlreadyThere) {
  put_many(crowd, {.status = {.state = JobState::buried}, .tube = "t1"});
  pass(1h);
  const JobId young = put({.status = {.state = JobState::buried}, .tube = "t2"}).id();
  configure("t*", "keep-failed=60");
  while (has_work()) {
    ASSERT_EQ(take_turn(), slice);
  }
  EXPECT_EQ(queue.totals().discarded, crowd);
  EXPECT_EQ(queue.next_deadline(), job(young).at() + 60s);
}

TEST_F(Expiry, ABacklogOfDiscardsHoldsUpNoOtherTimer) {
  put_many(crowd, {.status = {.state = JobState::buried}, .tube = "t"});
  pass(1h);
  const JobId delayed = put({.status = {.delay = 1s}, .tube = "u"}).id();
  Client& worker = worker_of({"empty"});
  ASSERT_EQ(queue.reserve(worker), nullptr);
  queue.wait(worker, queue.now() + 1s);
  configure("t", "keep-failed=60");
  skip(1s);
  take_turn();
  EXPECT_EQ(job(delayed).state(), JobState::ready);
  EXPECT_FALSE(worker.waiting());
}

TEST_F(Expiry, ADiscardThatLacksRoomHoldsUpNoDelayOfItsTube) {
  configure("t", "keep-failed=1");
  put({.status = {.state = JobState::buried}, .tube = "t", .group = "g"});
  put({.tube = "u", .wait_for = "g"});
  put_many(10, {.status = {.delay = 2s}, .tube = "t"});
  room = Step::reservation;
  pass(2s);
  EXPECT_EQ(count("t", JobState::ready), 10U);
  EXPECT_EQ(count("t", JobState::buried), 1U);
  EXPECT_EQ(queue.next_deadline(), never);
}

}  // namespace
}  // namespace haricot::storage
