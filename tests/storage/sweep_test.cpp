// Work that comes in slices, with the queue changing in between: listings, sweeps, and deliveries
// that wait for the journal.
#include "storage/sweep.hpp"

#include <functional>
#include <numeric>

#include <gtest/gtest.h>

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;
using enum JobState;
using Ids = std::vector<std::uint64_t>;
using Action = Sweep::Action;

/// More than a listing sorts or scans for one page.
constexpr std::uint64_t many = 9000;

Ids range(std::uint64_t first, std::uint64_t last) {
  Ids ids(last - first + 1);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

class SlicedWork : public testing::Test, public Worker, public Journal {
 protected:
  void reserved(const Job& job) noexcept override { delivered.push_back(number(job.id())); }
  void wait_ended(WaitEnd /*end*/) noexcept override {}
  std::string address() const override { return ""; }
  bool has_room(Step /*step*/) const override { return room > 0; }
  void append(Batch batch) override {
    room -= std::holds_alternative<JobRemoved>(batch.front().change) ? 1 : 0;
  }

  /// Later jobs get better priorities, so that the order of ids is not the order of delivery.
  void put(std::uint64_t count, JobState state, std::string_view tube = "t", Millis delay = 1h) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const JobStatus status{.state = state == buried ? buried : ready,
                             .priority = Priority{--priority},
                             .delay = state == delayed ? delay : 0s};
      const JobId id = queue.put(client, {.ttr = 1h, .status = status, .tube = tube}).id;
      if (state == JobState::reserved) {
        queue.reserve(client, *queue.find_job(id));
      }
    }
  }

  Job& job(std::uint64_t id) const { return *queue.find_job(JobId{id}); }
  void pass(Duration time) { queue.advance(queue.now() + time, SIZE_MAX); }

  void bury(std::uint64_t id) {
    queue.reserve(client, job(id));
    queue.bury(job(id), Priority{});
  }

  Ids list(JobState state, std::size_t limit = 1000, const std::function<void()>& between = [] {}) {
    Ids ids;
    pages = 0;
    for (std::optional<Cursor> cursor = 0; cursor && queue.find_tube("t") != nullptr; ++pages) {
      const JobPage page = list_jobs(queue, *queue.find_tube("t"), state, *cursor, limit);
      EXPECT_LE(page.jobs.size(), limit);
      for (const Job* each : page.jobs) {
        ids.push_back(number(each->id()));
      }
      cursor = page.next;
      between();
    }
    return ids;
  }

  std::uint64_t finish(Sweep& sweep, std::size_t steps = 10) {
    while (!sweep.run(queue, steps)) {
    }
    return sweep.count();
  }

  Queue queue{TimePoint(1h)};
  Client& client = queue.connect(*this);
  Ids delivered;
  std::uint32_t priority = 1'000'000;
  std::size_t pages = 0;
  std::size_t room = SIZE_MAX;
};

using Listing = SlicedWork;
using Sweeping = SlicedWork;

TEST_F(Listing, ShowsOneStateOfOneTubeById) {
  for (const JobState state : {ready, delayed, JobState::reserved, buried}) {
    put(2, state, "other");
    const std::uint64_t first = number(queue.highest_id()) + 1;
    put(6, state);
    EXPECT_EQ(list(state, 2), range(first, first + 5));
    EXPECT_EQ(pages, 3U);
  }
}

TEST_F(Listing, ShowsBuriedJobsInBurialOrderThoughTheCursorsJobIsGone) {
  put(4, ready);
  for (const std::uint64_t id : Ids{3, 1, 4, 2}) {
    bury(id);
  }
  const auto delete_the_shown = [&] {
    if (pages == 0) {
      queue.remove(job(3));
      queue.remove(job(1));
    }
  };
  EXPECT_EQ(list(buried, 2, delete_the_shown), (Ids{3, 1, 4, 2}));
}

TEST_F(Listing, DoesNotLookAtOtherTubesJobs) {
  put(many, ready, "other");
  put(2, JobState::reserved);
  put(2, ready);
  EXPECT_EQ(list(JobState::reserved), range(many + 1, many + 2));
  EXPECT_EQ(pages, 1U);
  EXPECT_EQ(list(ready), range(many + 3, many + 4));
  EXPECT_EQ(pages, 1U);
}

TEST_F(Listing, ShowsAJobThatStaysExactlyOnceWhileOthersComeAndGo) {
  put(many, ready);
  // The tube soon becomes small, so the cursor passes from one way of listing to the other.
  std::uint64_t doomed = many;
  Ids ids = list(ready, 1000, [&] {
    for (int i = 0; i < 300; ++i, doomed -= 2) {
      queue.remove(job(doomed));
    }
    put(5, ready);
  });
  EXPECT_TRUE(std::is_sorted(ids.begin(), ids.end(), std::less_equal()));
  std::erase_if(ids, [](std::uint64_t id) { return id > many || id % 2 == 0; });
  EXPECT_EQ(ids.size(), many / 2);
}

TEST_F(Listing, EndsAtACursorPastAllJobs) {
  put(1, JobState::reserved);
  for (const Cursor cursor : {Cursor{1}, UINT64_MAX}) {
    const JobPage page = list_jobs(queue, *queue.find_tube("t"), JobState::reserved, cursor, 10);
    EXPECT_TRUE(page.jobs.empty() && !page.next);
  }
}

TEST_F(Sweeping, DoesASliceAtATime) {
  put(25, buried);
  Sweep sweep({Action::kick, "t", {buried}}, queue);
  EXPECT_FALSE(sweep.run(queue, 10));
  EXPECT_EQ(list(ready), range(1, 10));
  EXPECT_EQ(finish(sweep), 25U);
}

TEST_F(Sweeping, KicksTheSoonestDelaysUpToItsLimit) {
  put(20, delayed, "t", 2h);
  put(15, delayed, "t", 1h);
  put(1, buried);
  Sweep sweep({Action::kick, "t", {delayed}, 15}, queue);
  EXPECT_EQ(finish(sweep), 15U);
  EXPECT_EQ(list(ready), range(21, 35));
}

TEST_F(Sweeping, DoesNotKickAJobThatWasBuriedAgain) {
  put(25, buried);
  Sweep sweep({Action::kick, "t", {buried}}, queue);
  sweep.run(queue, 10);
  bury(1);
  bury(20);
  put(1, buried);
  EXPECT_EQ(finish(sweep), 24U);
  EXPECT_EQ(list(buried), (Ids{1, 20, 26}));
}

TEST_F(Sweeping, SparesJobsThatBecameReadyAfterItBegan) {
  put(many, ready);
  put(1, delayed, "t", 1s);
  put(1, buried);
  put(1, JobState::reserved);
  Sweep sweep({Action::flush, "t", {ready}}, queue);
  sweep.run(queue, 10);
  pass(1s);
  queue.kick(job(many + 2));
  queue.give_back(job(many + 3));
  put(1, ready);
  EXPECT_EQ(finish(sweep, 500), many);
  EXPECT_EQ(list(ready), range(many + 1, many + 4));
}

TEST_F(Sweeping, SparesAJobThatWasReservedMeanwhile) {
  put(25, ready);
  Sweep sweep({Action::flush, "t", {ready}}, queue);
  sweep.run(queue, 10);
  queue.reserve(client, job(1));
  queue.remove(job(2));
  EXPECT_EQ(finish(sweep), 23U);
  EXPECT_EQ(job(1).state(), JobState::reserved);
}

TEST_F(Sweeping, FlushesAllThoughDelaysRunOutMeanwhile) {
  put(25, delayed, "t", 1s);
  put(25, ready);
  put(25, buried);
  put(1, JobState::reserved);
  put(1, ready, "other");
  Sweep sweep({Action::flush, "t", {delayed, ready, buried}}, queue);
  sweep.run(queue, 10);
  pass(1s);
  EXPECT_EQ(finish(sweep), 75U);
  EXPECT_EQ(queue.census().jobs, 2U);
}

TEST_F(Sweeping, FindsOldJobsBehindYoungOnes) {
  put(30, ready);
  pass(10s);
  put(many, ready);
  Sweep sweep({.action = Action::flush, .scope = "t", .states = {ready}, .older_than = 5s}, queue);
  sweep.run(queue, 10);
  pass(10s);
  EXPECT_EQ(finish(sweep, 500), 30U);
  EXPECT_EQ(list(ready), range(31, many + 30));
}

TEST_F(Sweeping, CountsABuriedJobsAgeFromItsBurial) {
  put(2, ready);
  bury(2);
  pass(10s);
  bury(1);
  Sweep sweep({.action = Action::flush, .scope = "t", .states = {buried}, .older_than = 5s}, queue);
  EXPECT_EQ(finish(sweep), 1U);
  EXPECT_EQ(list(buried), Ids{1});
}

TEST_F(Sweeping, OutlivesItsTubeAndSparesANewOneOfThatName) {
  put(11, ready);
  Sweep sweep({Action::flush, "t", {ready, buried}}, queue);
  sweep.run(queue, 10);
  queue.remove(job(1));
  ASSERT_EQ(queue.find_tube("t"), nullptr);
  put(1, buried);
  EXPECT_EQ(finish(sweep), 10U);
  EXPECT_EQ(list(buried), Ids{12});
}

TEST_F(Sweeping, FeedsAWaitingWorker) {
  put(3, buried);
  queue.watch(client, "t");
  ASSERT_EQ(queue.reserve(client), nullptr);
  queue.wait(client, never);
  Sweep sweep({Action::kick, "t", {buried}}, queue);
  EXPECT_EQ(finish(sweep), 3U);
  EXPECT_EQ(delivered, Ids{1});
}

TEST_F(Sweeping, WaitsForRoomInTheJournal) {
  put(8, ready);
  queue.report_to(*this);
  Sweep sweep({Action::flush, "t", {ready}}, queue);
  // The job at the front must stay, so the rest are taken a page at a time.
  put(1, ready);
  room = 3;
  EXPECT_FALSE(sweep.run(queue, 10));
  EXPECT_FALSE(sweep.run(queue, 10));
  EXPECT_EQ(sweep.count(), 3U);
  room = SIZE_MAX;
  EXPECT_EQ(finish(sweep), 8U);
}

/// A worker waits on two tubes, whose jobs 1 and 3, and 2, cannot be handed out yet.
class PutOffDelivery : public SlicedWork {
 protected:
  PutOffDelivery() {
    queue.report_to(*this);
    queue.watch(client, "a");
    queue.watch(client, "b");
    queue.reserve(client);
    queue.wait(client, never);
    room = 0;
    for (const char* tube : {"a", "b", "a"}) {
      put(1, ready, tube);
    }
  }
};

TEST_F(PutOffDelivery, GivesTheBestJobOnceThereIsRoom) {
  pass(1s);
  EXPECT_EQ(delivered, Ids{});
  EXPECT_EQ(queue.next_deadline(), never);
  room = SIZE_MAX;
  EXPECT_EQ(queue.next_deadline(), queue.now());
  pass(0s);
  EXPECT_EQ(delivered, Ids{3});
}

TEST_F(PutOffDelivery, LooksAgainIfTheBestJobHasGone) {
  room = SIZE_MAX;
  queue.remove(job(3));
  EXPECT_EQ(delivered, Ids{2});
}

}  // namespace
}  // namespace haricot::storage
