// Some operations take several batches, and a crash may come after any of them. These tests start
// a queue from each such log.
#include "storage/twin.hpp"
#include "tests/storage/journalled_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class CutOff : public JournalledQueue {
 protected:
  static constexpr std::size_t waiters = 20;

  /// Runs the operation. `check` gets a queue that has been restarted before it, and one for each
  /// of its batches, when that has done all that is due.
  void after_each_batch_of(auto operation, auto check) {
    const std::size_t first = batches.size();
    operation();
    ASSERT_GT(batches.size(), first);
    for (std::size_t count = first; count <= batches.size(); ++count) {
      SCOPED_TRACE(count - first);
      Queue restarted{TimePoint()};
      read_back(count, [&](const Change& change) { restarted.apply(change); });
      restarted.take_over(queue.now());
      while (restarted.next_deadline() <= restarted.now()) {
        restarted.advance(restarted.now(), slice);
      }
      check(restarted);
    }
  }

  JobId put_group(JobState state = JobState::ready) {
    const JobId member = put({.status = {.state = state}, .tube = "members", .group = "g"}).id();
    put_many(waiters, {.tube = "waiters", .wait_for = "g"});
    return member;
  }

  static std::uint64_t waiters_in(const Queue& restarted, JobState state) {
    return restarted.find_tube("waiters")->census.in(state);
  }
  static void expect_all_buried(const Queue& restarted) {
    EXPECT_EQ(waiters_in(restarted, JobState::buried), waiters);
  }
};

TEST_F(CutOff, AnExpiryStillBuriesAllThatWait) {
  configure("members", "ttl=1");
  put_group();
  after_each_batch_of([&] { pass(1s); }, expect_all_buried);
}

TEST_F(CutOff, AlsoIfTheMemberIsBuried) {
  configure("members", "ttl=1 on-expiry=bury");
  put_group();
  after_each_batch_of([&] { pass(1s); }, expect_all_buried);
}

TEST_F(CutOff, SoDoesADiscard) {
  configure("members", "keep-failed=1 history=60");
  put_group(JobState::buried);
  after_each_batch_of([&] { pass(1s); }, expect_all_buried);
}

TEST_F(CutOff, AFlushStartsNoJob) {
  const JobId member = put_group();
  const auto flush = [&] { sweep({Sweep::Action::flush, "members", {JobState::ready}}); };
  after_each_batch_of(flush, [&](const Queue& restarted) {
    EXPECT_EQ(waiters_in(restarted, JobState::ready), 0U);
    if (restarted.find_job(member) == nullptr) {
      expect_all_buried(restarted);
    }
  });
}

TEST_F(CutOff, TheLastDeleteStartsAllJobsOrNoneAndLeavesNoCount) {
  Job& earlier = put({.tube = "members", .group = "g"});
  const JobId member = put_group();
  queue.remove(earlier);
  const auto finish = [&] {
    queue.remove(job(member));
    pass(0s);
  };
  after_each_batch_of(finish, [&](const Queue& restarted) {
    const bool is_done = restarted.find_job(member) == nullptr;
    EXPECT_EQ(waiters_in(restarted, JobState::ready), is_done ? waiters : 0);
    EXPECT_EQ(restarted.groups().stored("g").done, is_done ? 0U : 1U);
  });
}

TEST_F(CutOff, ADeletesKeyIsNeverFree) {
  configure("t", "key-ttl=60");
  const JobImage keyed{.tube = "t", .key = "k"};
  const JobId id = put(keyed).id();
  after_each_batch_of([&] { queue.remove(job(id)); },
                      [&](Queue& restarted) {
                        EXPECT_EQ(twin_of(restarted, keyed, nullptr, std::nullopt).id, id);
                        if (Job* job = restarted.find_job(id)) {
                          restarted.remove(*job);
                        }
                        EXPECT_EQ(restarted.kept_keys().size(), 1U);
                        EXPECT_EQ(restarted.next_deadline(), queue.now() + 60s);
                      });
}

TEST_F(CutOff, ARetryLeavesAJobAndNeverTwoWithOneKey) {
  const JobImage keyed{.tube = "t", .key = "k"};
  const JobId id = put(keyed).id();
  const auto retry = [&] {
    put(keyed);
    queue.remove(job(id));
  };
  after_each_batch_of(retry, [&](const Queue& restarted) {
    const Job* old = restarted.find_job(id);
    const Job* copy = restarted.find_job(next(id));
    ASSERT_TRUE(old != nullptr || copy != nullptr);
    if (copy != nullptr) {
      EXPECT_EQ(restarted.find_keyed("t", "k"), copy);
      EXPECT_TRUE(old == nullptr || old->key().empty());
    }
  });
}

TEST_F(CutOff, AScheduleHasAdvancedIfAndOnlyIfItsJobIsThere) {
  queue.store({"s", "t", "every=5"});
  queue.keep_key("t", "k", 1h);
  const ScheduleAdvanced advance{"s", {.runs = 1}};
  after_each_batch_of([&] { put({.tube = "t", .key = "k", .advance = &advance}); },
                      [&](const Queue& restarted) {
                        EXPECT_EQ(restarted.schedules().find("s")->progress.runs,
                                  restarted.census().jobs);
                      });
}

}  // namespace
}  // namespace haricot::storage
