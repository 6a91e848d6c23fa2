// What a restore makes of the changes to keys, groups and schedules that a backup holds.
#include "tests/storage/journalled_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Restored : public JournalledQueue {
 protected:
  void restore() {
    target.suspend({.restore = RestoreStage::tubes});
    read_back(batches.size(), [&](const Change& change) {
      EXPECT_EQ(target.adopt(change), Verdict::done);
      target.advance(target.now(), slice);
    });
    target.suspend({});
    target.advance(target.now(), slice);
  }

  Queue target{TimePoint()};
};

TEST_F(Restored, HasTheKeysTheCountsAndWhoWaitsForWhom) {
  configure("t", "key-ttl=60");
  const JobId member = put({.tube = "t", .key = "taken", .group = "g"}).id();
  queue.remove(put({.tube = "t", .key = "kept", .group = "g"}));
  const JobId waiter = put({.tube = "t", .key = "taken", .wait_for = "g"}).id();
  restore();
  EXPECT_NE(target.kept_keys().find("t", "kept"), nullptr);
  EXPECT_EQ(target.find_keyed("t", "taken"), target.find_job(waiter));
  EXPECT_EQ(target.groups().stored("g").done, 1U);
  EXPECT_TRUE(target.find_job(waiter)->is_waiting());
  target.remove(*target.find_job(member));
  EXPECT_EQ(target.find_job(waiter)->state(), JobState::ready);
}

TEST_F(Restored, HasAScheduleAsItWasLastAdvancedOrPaused) {
  queue.store({"s", "t", "every=5"});
  const ScheduleProgress progress{.skipped = 1, .is_paused = true};
  queue.advance_schedule({"s", progress});
  restore();
  EXPECT_TRUE(target.schedules().find("s")->progress == progress);
}

}  // namespace
}  // namespace haricot::storage
