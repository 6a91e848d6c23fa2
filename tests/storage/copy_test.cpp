// The batches that a live queue gives, and how a copy that has applied them takes over.
#include <gtest/gtest.h>

#include "storage/snapshot.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;
using Reason = JobRemoved::Reason;

class Copy : public testing::Test, public Worker, public Journal {
 protected:
  Copy() { live.report_to(*this); }

  void reserved(const Job& job) noexcept override { delivered.push_back(job.id()); }
  void wait_ended(WaitEnd /*end*/) noexcept override {}
  std::string address() const override { return ""; }

  void append(Batch batch) override {
    batch_sizes.push_back(batch.size());
    for (Entry& entry : batch) {
      copy.apply(entry.change);
      if (const auto* removed = std::get_if<JobRemoved>(&entry.change)) {
        reasons.push_back(removed->reason);
      } else if (std::holds_alternative<JobAdded>(entry.change)) {
        entry.location = Location{77};
      }
    }
  }

  Job& put(Millis delay = 0s) {
    return *live.find_job(live.put(client, {.ttr = 60s, .status = {.delay = delay}}).id);
  }

  Job& held() {
    Job& job = put();
    live.reserve(client, job);
    return job;
  }

  const Job& copied(std::uint64_t id) const { return *copy.find_job(JobId{id}); }

  Queue live{TimePoint(1h)};
  Queue copy{TimePoint(0s)};
  Client& client = live.connect(*this);
  std::vector<std::size_t> batch_sizes;
  std::vector<Reason> reasons;
  std::vector<JobId> delivered;
};

TEST_F(Copy, AFailureAndItsNewTextAreOneBatch) {
  Job& job = held();
  live.fail(job, "broken", {.backoff = Backoff()});
  live.reserve(client, job);
  live.fail(job, "broken", {});
  EXPECT_EQ(batch_sizes, (std::vector<std::size_t>{1, 1, 3, 1, 2}));
  EXPECT_EQ(copied(1).error(), "broken");
}

TEST_F(Copy, ARemovalSaysWhy) {
  live.remove(held());
  live.remove(put());
  live.flush(put());
  EXPECT_EQ(reasons, (std::vector{Reason::done, Reason::deleted, Reason::flushed}));
}

TEST_F(Copy, TheQueueKeepsTheLocationThatTheJournalGives) {
  EXPECT_EQ(held().location(), Location{77});
}

TEST_F(Copy, KeepsAReservationAndItsHolderUntilItTakesOver) {
  held();
  EXPECT_EQ(copied(1).status().holder, client.id);
  EXPECT_EQ(copy.next_deadline(), never);

  copy.take_over(TimePoint(2h));
  EXPECT_EQ(copied(1).status(), (JobStatus{.at = TimePoint(1h), .counters = {.reserves = 1}}));
  EXPECT_EQ(copy.totals().failures, 0U);
  EXPECT_GT(copy.connect(*this).id, client.id);
}

TEST_F(Copy, GivesAClientThatResumesAWholeTtr) {
  held();
  live.reserve(live.connect(*this), put());
  const Client& resumed = copy.connect(*this, client.id);
  copy.take_over(TimePoint(1h + 10s));
  EXPECT_EQ(copied(1).holder(), &resumed);
  EXPECT_EQ(copy.next_deadline(), TimePoint(1h + 70s));
  EXPECT_EQ(copied(2).state(), JobState::ready);
}

TEST_F(Copy, OrTheTimeThatWasLeft) {
  Job& job = held();
  live.advance(TimePoint(1h + 5s), 1);
  live.touch(job);
  copy.connect(*this, client.id);
  copy.take_over(TimePoint(1h + 10s), TtrAfterTakeOver::what_was_left);
  EXPECT_EQ(copy.next_deadline(), TimePoint(1h + 65s));
  copy.advance(TimePoint(1h + 65s), 1);
  EXPECT_EQ(copied(1).counters(), (Counters{.reserves = 1, .timeouts = 1, .attempts = 1}));
}

TEST_F(Copy, TellsItsOwnCopiesWhatTakingOverChanged) {
  Queue heir{TimePoint()};
  heir.apply(JobAdded{held().image()});
  heir.report_to(*this);
  heir.take_over(TimePoint(2h));
  EXPECT_EQ(copied(1).status(), heir.find_job(JobId{1})->status());
  EXPECT_EQ(copied(1).state(), JobState::ready);
}

TEST_F(Copy, GoesOnWithDelaysIdsAndBurialsOnceItIsLive) {
  live.bury(held(), Priority{});
  put(5s);
  live.remove(put());
  copy.take_over(TimePoint(1h));
  Client& worker = copy.connect(*this);
  ASSERT_EQ(copy.reserve(worker), nullptr);
  copy.wait(worker, never);
  copy.advance(TimePoint(1h + 5s), 1);
  EXPECT_EQ(delivered, std::vector{JobId{2}});
  copy.bury(*copy.find_job(JobId{2}), Priority{});
  EXPECT_GT(copied(2).status().burial, copied(1).status().burial);
  EXPECT_EQ(copy.put(worker, {}).id, JobId{4});
}

TEST_F(Copy, CountsThePlaceOfAJobThatItDoesNotHaveAmongTheIds) {
  copy.apply(JobChanged{JobId{1}, {.place = JobId{7}}});
  EXPECT_EQ(copy.highest_id(), JobId{7});
}

TEST_F(Copy, ASnapshotComesInSlicesAndEndsThoughProducersOutrunIt) {
  for (int i = 0; i < 25; ++i) {
    put();
  }
  Snapshot snapshot(live);
  std::size_t total = 0;
  for (bool done = false; !done;) {
    std::size_t jobs = 0;
    done = snapshot.run(live, 10, [&](const Change& change) {
      jobs += std::holds_alternative<JobAdded>(change) ? 1 : 0;
    });
    EXPECT_LE(jobs, 10U);
    total += jobs;
    for (int i = 0; i < 20; ++i) {
      put();
    }
  }
  EXPECT_EQ(total, 25U);
}

}  // namespace
}  // namespace haricot::storage
