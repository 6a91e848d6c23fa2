// Bodies that are stored in parts, and the order in which puts get room.
#include <gtest/gtest.h>

#include "binlog/recover/inspection.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using storage::SharedBody;
using storage::Verdict;

constexpr std::uint32_t small_segment = 16 * 1024;

/// No two parts of it are alike.
SharedBody numbered_body(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text += "<" + std::to_string(text.size()) + ">";
  }
  return SharedBody::copy_of(text.substr(0, size));
}

class LargeBody : public testing::Test {
 protected:
  void open(std::uint32_t segment_size = small_segment) {
    log.emplace(disk, test_clock, segment_size);
  }
  binlog::Log& binlog() { return *log->opened.log; }

  Verdict ask_to_put(const SharedBody& block) {
    return log->queue.put(log->client, {.body = block.view(), .shared_body = &block}).verdict;
  }

  void churn(std::size_t bytes) {
    const std::string filler(3000, 'c');
    for (std::size_t done = 0; done < bytes; done += filler.size()) {
      storage::Job& job = log->put(filler);
      log->rest();
      log->queue.remove(job);
      most_on_disk = std::max(most_on_disk, disk.used());
    }
    log->rest();
  }

  void expect_only_job(const SharedBody& block) {
    ASSERT_EQ(log->queue.census().jobs, 1U);
    EXPECT_TRUE(log->queue.find_job_from({})->body() == block.view());
  }

  SimulatedDisk disk;
  std::optional<LoggedQueue> log;
  const SharedBody body = numbered_body(300'000);
  std::uint64_t most_on_disk = 0;
};

TEST_F(LargeBody, IsWrittenASliceAtATime) {
  constexpr std::uint32_t mebibyte = 1U << 20;
  open(2 * mebibyte);
  const SharedBody huge = numbered_body(5 * mebibyte);
  for (Verdict verdict = Verdict::later; verdict == Verdict::later; log->take_turn()) {
    const std::uint64_t before = binlog().figures().live_bytes;
    verdict = ask_to_put(huge);
    EXPECT_LT(binlog().figures().live_bytes - before, mebibyte / 2 + 1024);
  }
  open();
  expect_only_job(huge);
}

TEST_F(LargeBody, IsWholeOrAbsentWhereverThePowerFails) {
  const SharedBody four_parts = numbered_body(30'000);
  bool finished = false;
  for (std::size_t call = 0; !finished; ++call) {
    log.reset();
    disk = SimulatedDisk(call);
    open();
    disk.plan(SimulatedDisk::Fault::kill, call);
    bool synced = false;
    try {
      log->put(four_parts.view());
      log->rest();
      synced = true;
      const std::string filler(3000, 'c');
      while (binlog().figures().records_moved < 5) {
        log->queue.remove(log->put(filler));
        log->rest();
      }
      finished = true;
    } catch (const Killed&) {
      disk.cut_power();
    }
    disk.cancel_plan();
    open();
    const storage::Job* job = log->queue.find_job(storage::JobId{1});
    ASSERT_TRUE(job != nullptr ? job->body() == four_parts.view() : !synced) << "call " << call;
  }
}

TEST_F(LargeBody, IsMovedInPartsSoTheFilesStayWithinTwiceItsSize) {
  open();
  log->put(body.view());
  for (int round = 0; round < 6; ++round) {
    churn(body.size / 2);
    open();
    expect_only_job(body);
  }
  EXPECT_GT(binlog().figures().oldest_segment, body.size / small_segment);
  EXPECT_LT(most_on_disk, 2 * body.size);
}

TEST_F(LargeBody, ThatWasStoredWholeIsSplitWhenItIsMoved) {
  open();
  while (log->queue.put(log->client, {.body = body.view()}).verdict == Verdict::later) {
    ASSERT_TRUE(binlog().do_one_task());
  }
  churn(body.size);
  most_on_disk = 0;
  churn(2 * body.size);
  EXPECT_LT(most_on_disk, 2 * body.size);
  open();
  expect_only_job(body);
}

TEST_F(LargeBody, LeavesNothingLiveOnceItIsDeletedOrAbandoned) {
  open();
  log->queue.remove(log->put(body.view()));
  EXPECT_EQ(binlog().figures().live_bytes, 0U);
  for (const SharedBody block = numbered_body(body.size);
       binlog().figures().live_bytes < body.size / 2; log->take_turn()) {
    ASSERT_EQ(ask_to_put(block), Verdict::later);
  }
  log->rest();
  EXPECT_EQ(binlog().figures().live_bytes, 0U);
  EXPECT_LT(disk.used(), 8 * small_segment);
  open();
  EXPECT_EQ(binlog().figures().live_bytes, 0U);
}

TEST_F(LargeBody, ThatTheDiskCannotTakeIsRefusedBeforeAnyOfItIsWritten) {
  disk.set_capacity(body.size);
  open();
  EXPECT_EQ(log->try_put(body.view()), nullptr);
  EXPECT_EQ(binlog().appended(), 0U);
  EXPECT_NE(log->try_put(body.view().substr(0, body.size / 2)), nullptr);
}

TEST_F(LargeBody, AndSmallPutsBothGetOnWhileSparesAreScarce) {
  open();
  const SharedBody small = numbered_body(1000);
  int rounds = 0;
  for (; ask_to_put(body) == Verdict::later; ++rounds) {
    ASSERT_LT(rounds, 1000);
    binlog().flush();
    binlog().do_one_task();
    binlog().compact();
    while (ask_to_put(small) == Verdict::done) {
    }
  }
  EXPECT_GT(log->queue.census().bytes, body.size + body.size / 2) << "the small ones starved";
}

TEST_F(LargeBody, WithADamagedPartIsRefusedAndCountedAsLost) {
  open();
  log->put(body.view());
  log->put("spared");
  binlog().close();
  log.reset();
  for (auto [name, bytes] : disk.contents()) {
    if (const std::size_t at = bytes.find(body.view().substr(150'000, 20));
        at != std::string::npos) {
      bytes[at] ^= 1;
      disk.plant(name, bytes);
    }
  }
  EXPECT_THROW(open(), binlog::Refusal);
  storage::Queue rescued{storage::TimePoint()};
  EXPECT_EQ(binlog::inspect(disk, rescued, test_clock, {}).lost, std::vector{storage::JobId{1}});
  EXPECT_EQ(rescued.census().jobs, 1U);
}

TEST_F(LargeBody, IsSalvaged) {
  open();
  log->put(body.view());
  binlog().close();
  log.reset();
  storage::Queue rescued{storage::TimePoint()};
  EXPECT_TRUE(binlog::inspect(disk, rescued, test_clock, {}).damage.empty());
  disk = SimulatedDisk();
  binlog::write_salvaged(disk, rescued, test_options());
  open();
  expect_only_job(body);
}

using RoomForPuts = LargeBody;

TEST_F(RoomForPuts, IsGivenInOrderOfAsking) {
  open();
  const SharedBody larger = numbered_body(8000);
  const SharedBody tiny = numbered_body(1);
  while (ask_to_put(larger) == Verdict::done) {
  }
  EXPECT_EQ(ask_to_put(tiny), Verdict::later);
  // The tiny one would fit, and gets in once the other has stopped asking.
  binlog().compact();
  EXPECT_EQ(ask_to_put(tiny), Verdict::done);
}

}  // namespace
}  // namespace haricot::test
