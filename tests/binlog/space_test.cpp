// How much disk the log takes, and what still works when it can get no more.
#include <gtest/gtest.h>

#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using namespace std::chrono_literals;
using storage::Job;
using storage::JobId;
using storage::JobState;
using storage::Step;

constexpr std::uint64_t tiny_jobs = 3000;

class Space : public testing::Test {
 protected:
  /// False if the log has come to rest without room for the step.
  bool room_for(Step step) const {
    if (!log->queue.has_room(step)) {
      log->rest();
    }
    return log->queue.has_room(step);
  }

  /// Makes the job as large as a round of failures can. False if that has to wait.
  bool wear_out(Job& job) {
    storage::Queue& queue = log->queue;
    for (const bool buries : {false, true}) {
      if (!room_for(Step::other)) {
        return false;
      }
      queue.reserve(log->client, job);
      if (!room_for(Step::other)) {
        return false;
      }
      buries ? queue.bury(job, storage::Priority{UINT32_MAX})
             : queue.release(job, storage::Priority{}, 4'000'000'000s);
    }
    return true;
  }

  /// Returns how many jobs it got to, newest first, which is the worst order for compaction.
  std::uint64_t wear_out_all() {
    std::uint64_t done = 0;
    for (auto id = number(log->queue.highest_id()); id > 0; --id, ++done) {
      if (!wear_out(*log->queue.find_job(JobId{id}))) {
        break;
      }
    }
    return done;
  }

  /// Another program takes all of a disk that had plenty of space.
  void fill_beside_a_backlog() {
    log.emplace(disk);
    for (std::uint64_t i = 0; i < tiny_jobs; ++i) {
      log->put("x");
    }
    log->rest();
    disk.set_capacity(disk.used());
  }

  void restart_and_drain() {
    log->rest();
    const Picture before = log->picture();
    log.emplace(disk);
    EXPECT_EQ(log->picture(), before);
    while (Job* job = log->queue.find_job_from({})) {
      ASSERT_TRUE(room_for(Step::reservation));
      log->queue.reserve(log->client, *job);
      ASSERT_TRUE(room_for(Step::removal));
      log->queue.remove(*job);
    }
  }

  SimulatedDisk disk;
  std::optional<LoggedQueue> log;
};

TEST_F(Space, ABacklogOnARoomyDiskTakesAtMost56BytesAJob) {
  fill_beside_a_backlog();
  EXPECT_LT(disk.used(), tiny_jobs * (56 + 1) + 4 * binlog::min_segment_size);
}

TEST_F(Space, OnADiskThatTheLogHasFilledEveryJobCanStillFail) {
  disk.set_capacity(256 * 1024);
  log.emplace(disk);
  while (log->try_put("x") != nullptr) {
  }
  ASSERT_GT(log->queue.census().jobs, 2000U);
  EXPECT_EQ(wear_out_all(), log->queue.census().jobs);
  restart_and_drain();
}

TEST_F(Space, IfARoomyDiskIsFilledByOthersEveryJobCanStillBeBuried) {
  fill_beside_a_backlog();
  for (std::uint64_t id = tiny_jobs; id > 0; --id) {
    Job& job = *log->queue.find_job(JobId{id});
    ASSERT_TRUE(room_for(Step::reservation));
    log->queue.reserve(log->client, job);
    ASSERT_TRUE(room_for(Step::other)) << id;
    log->queue.bury(job, job.priority());
  }
  restart_and_drain();
}

TEST_F(Space, IfItsJobsThenOutgrowTheirRoomFailuresWaitButTheQueueDrains) {
  fill_beside_a_backlog();
  const std::uint64_t worn = wear_out_all();
  EXPECT_GT(worn, tiny_jobs / 2);
  ASSERT_LT(worn, tiny_jobs);
  EXPECT_EQ(log->try_put("x"), nullptr);

  for (std::uint64_t id = 1; id <= 100; ++id) {
    ASSERT_TRUE(room_for(Step::reservation));
    log->queue.reserve(log->client, *log->queue.find_job(JobId{id}));
    ASSERT_TRUE(room_for(Step::removal));
    log->queue.remove(*log->queue.find_job(JobId{id}));
  }
  EXPECT_TRUE(room_for(Step::other));
  restart_and_drain();
}

TEST_F(Space, ALargerSegmentSizeNeverLeavesAFullDiskWithoutRoomToWork) {
  for (const std::uint64_t more : {0U, 70'000U, 140'000U}) {
    disk.set_capacity(1U << 20);
    log.emplace(disk);
    while (log->queue.census().jobs < 200) {
      log->put(std::string(3000, 'x'));
    }
    log->rest();
    disk.set_capacity(disk.used() + more);
    log.emplace(disk, test_clock, 65'536);
    for (Job* job = log->queue.find_job_from({}); job != nullptr;
         job = log->queue.find_job_from(next(job->id()))) {
      ASSERT_TRUE(wear_out(*job)) << more;
    }
  }
}

TEST_F(Space, ALargeSegmentKeepsItsReserveWhileItMayBeRecycled) {
  constexpr std::uint32_t small = binlog::min_segment_size;
  const binlog::SegmentFile large{1, 4 * small};
  binlog::Writer writer(disk, binlog::Salt{}, {2, 0}, {{2, small}, {3, small}});
  const binlog::LiveIndex live(2);
  const binlog::LogSettings settings = test_options().settings;
  binlog::Space space(writer, live, settings, {large}, 0, 0);
  const auto needed = [&] { return space.budget().free_needed(large.size, 100, 0); };

  const std::uint64_t before = needed();
  space.finish(binlog::RecycleTask{large, writer.next_number()}, {});
  EXPECT_EQ(needed(), before + binlog::Budget::boundary_cost);
}

TEST_F(Space, APowerCutBringsBackNoJobWhoseRoomWasGivenUp) {
  for (int cut = 0; cut < 10; ++cut) {
    log.emplace(disk);
    while (log->queue.census().jobs < 40) {
      log->put(std::string(1000, 'x'));
    }
    log->rest();
    for (std::uint64_t before = 0; disk.used() >= before; log->take_turn()) {
      before = disk.used();
      log->queue.remove(*log->queue.find_job_from({}));
    }
    const std::uint64_t left = log->queue.census().jobs;
    disk.cut_power();
    log.emplace(disk);
    EXPECT_EQ(log->queue.census().jobs, left);
  }
}

TEST_F(Space, ANewErrorTextDoesNotWriteTheBodyAgain) {
  log.emplace(disk, test_clock, 65'536);
  Job& job = log->put(std::string(20'000, 'b'));
  log->queue.reserve(log->client, job);
  const binlog::Position before = log->opened.log->end();
  ASSERT_EQ(log->queue.admit_error(job, "it broke"), storage::Admission::granted);
  log->queue.fail(job, "it broke", {});
  EXPECT_EQ(log->opened.log->end().segment, before.segment);
  EXPECT_LT(log->opened.log->end().offset - before.offset, 100U);
  log->rest();
  EXPECT_EQ(LoggedQueue(disk).queue.find_job(JobId{1})->error(), "it broke");
}

}  // namespace
}  // namespace haricot::test
