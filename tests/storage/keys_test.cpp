// Which puts are taken for retries, after histories that the model test leaves out or seldom has.
#include "storage/twin.hpp"
#include "tests/storage/journalled_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Twins : public JournalledQueue {
 protected:
  Twins() { configure("t", "key-by=body"); }

  bool is_duplicate(const Queue& in, const Client& producer) const {
    return twin_of(in, keyed, &producer, std::nullopt).id == id;
  }
  Job& reserve() { return *queue.reserve(worker); }

  const JobImage keyed{.tube = "t", .key = "k"};
  const JobId id = put(keyed).id();
  Client& worker = worker_of({"t"});
};

TEST_F(Twins, APutAfterATimeoutIsARetryOnlyFromAClientThatWatchesTheTube) {
  reserve();
  pass(std::chrono::days(365));
  EXPECT_FALSE(is_duplicate(queue, worker));
  EXPECT_TRUE(is_duplicate(queue, worker_of({"u"})));
}

TEST_F(Twins, AJobThatItsWorkerHasBuriedStaysATwinThroughAKick) {
  queue.bury(reserve(), usual);
  EXPECT_TRUE(is_duplicate(queue, worker));
  queue.kick(job(id));
  EXPECT_TRUE(is_duplicate(queue, worker));
}

TEST_F(Twins, ARestartCutsAnAttemptShortAlsoAfterAnEarlierFailure) {
  queue.release(reserve(), usual, 0s);
  EXPECT_TRUE(is_duplicate(queue, worker));
  reserve();
  Queue restarted{queue.now()};
  read_back(batches.size(), [&](const Change& change) { restarted.apply(change); });
  restarted.take_over(queue.now());
  Client& same_worker = restarted.connect(*this);
  restarted.watch(same_worker, "t");
  EXPECT_FALSE(is_duplicate(restarted, same_worker));
}

TEST_F(Twins, SoDoesAReturnAfterAKickThatHasResetTheCounts) {
  configure("t", "key-by=body reset-on-kick=true");
  queue.bury(reserve(), usual);
  queue.kick(job(id));
  EXPECT_TRUE(is_duplicate(queue, worker));
  queue.give_back(reserve());
  EXPECT_FALSE(is_duplicate(queue, worker));
}

TEST_F(Twins, AJobThatHasExpiredUnnoticedIsNoTwin) {
  const JobImage brief{.status = {.expires = TimePoint(1s)}, .tube = "t", .key = "brief"};
  const JobId first = put(brief).id();
  EXPECT_EQ(twin_of(queue, brief, nullptr, std::nullopt).id, first);
  skip(1s);
  EXPECT_EQ(twin_of(queue, brief, nullptr, std::nullopt).id, JobId{});
}

TEST_F(Twins, KeptKeysAreFreedInSlicesAndStopCountingOnTime) {
  for (std::size_t each = 0; each < crowd; ++each) {
    queue.keep_key("u", std::to_string(each), 1s);
  }
  const JobImage again{.tube = "u", .key = "7"};
  EXPECT_NE(twin_of(queue, again, nullptr, std::nullopt).id, JobId{});
  skip(1s);
  EXPECT_EQ(twin_of(queue, again, nullptr, std::nullopt).id, JobId{});
  while (has_work()) {
    ASSERT_EQ(take_turn(), slice);
  }
  EXPECT_TRUE(queue.kept_keys().empty());
}

}  // namespace
}  // namespace haricot::storage
