// The syncs that a new process owes. The simulator has the rest of a log's handover.
#include <gtest/gtest.h>

#include "binlog/recover/succession.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using storage::Millis;

/// A log that has written one batch and not synced it, and its successor.
struct OwedSync {
  OwedSync(std::optional<Millis> old_interval, std::optional<Millis> new_interval) {
    const auto options = [](std::optional<Millis> interval) {
      return binlog::OpenOptions{{binlog::min_segment_size, interval}, test_clock};
    };
    const auto old = binlog::open_log(disk, queue, options(old_interval)).log;
    while (queue.pause("default", storage::Seconds(60)) == storage::Verdict::later) {
      old->compact();
      old->do_one_task();
    }
    log = binlog::Succession(copy, 1).finish(disk, old->image(), options(new_interval));
    queue.stop_reporting();
  }

  /// With the clock standing still.
  void do_what_is_due() const {
    log->flush();
    while (log->do_one_task()) {
    }
  }

  SimulatedDisk disk;
  storage::Queue queue{storage::TimePoint()};
  storage::Queue copy{storage::TimePoint()};
  std::unique_ptr<binlog::Log> log;
};

TEST(LogHandover, WhatIsUnsyncedDoesNotWaitForANewInterval) {
  for (const auto interval : {std::optional(Millis(50)), std::optional<Millis>()}) {
    const OwedSync owed(Millis(50), interval);
    ASSERT_EQ(owed.log->synced(), 0);
    owed.do_what_is_due();
    EXPECT_EQ(owed.log->synced(), 1);
  }
}

TEST(LogHandover, RepliesWaitForTheSyncIfEitherProcessAlwaysSyncs) {
  EXPECT_EQ(OwedSync(Millis(0), Millis(50)).log->sync_required(), 1);
  EXPECT_EQ(OwedSync(Millis(50), Millis(0)).log->sync_required(), 1);
  EXPECT_EQ(OwedSync(Millis(50), Millis(50)).log->sync_required(), 0);
}

}  // namespace
}  // namespace haricot::test
