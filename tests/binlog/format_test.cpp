// The bytes of records and frames, and the dates in them.
#include <boost/crc.hpp>
#include <gtest/gtest.h>

#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using namespace binlog;
using namespace std::chrono_literals;
using storage::JobId;
using storage::JobState;
using storage::TimePoint;

std::string bytes_of(const EncodedRecord& record) {
  std::string bytes;
  for (const std::string_view piece : record.pieces()) {
    bytes += piece;
  }
  return bytes;
}

const storage::RetryRule& longest_rule() {
  static const storage::RetryRule rule{
      7, storage::Backoff{storage::Backoff::Kind::steps, {32, storage::longest_wait}}, 100};
  return rule;
}

storage::JobImage full_job() {
  return {JobId{9},
          TimePoint(5s),
          1500ms,
          {JobState::buried,
           storage::Failure::timeout,
           storage::Priority{UINT32_MAX},
           250ms,
           TimePoint(7s),
           TimePoint(6s),
           3,
           {1, 2, 3, 4, 5, 6}},
          "tube",
          "key",
          "error",
          std::string_view("bo\0dy", 5),
          &longest_rule()};
}

TEST(Checksum, IsCrc32cAtEveryLengthAndSplit) {
  std::string bytes;
  std::minstd_rand random(1);
  for (std::size_t size = 0; size < 600; ++size) {
    boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> oracle;
    oracle.process_bytes(bytes.data(), size);
    ASSERT_EQ(checksum(bytes), oracle.checksum());
    ASSERT_EQ(checksum(bytes.substr(size / 3), checksum(bytes.substr(0, size / 3))),
              oracle.checksum());
    bytes += static_cast<char>(random());
  }
}

TEST(Record, AJobComesBackWhole) {
  const storage::JobImage job = full_job();
  const std::string bytes = bytes_of({job, test_clock});
  EXPECT_EQ(stored_size(job), frame_header_size + bytes.size());
  Record record;
  ASSERT_TRUE(decode(bytes, test_clock, record));
  EXPECT_EQ(record.job.status, job.status);
  EXPECT_EQ(record.rule, longest_rule());
  EXPECT_EQ(std::tie(record.job.id, record.job.created, record.job.ttr, record.job.tube,
                     record.job.key, record.job.error, record.job.body),
            std::tie(job.id, job.created, job.ttr, job.tube, job.key, job.error, job.body));
}

TEST(Record, TheLargestTubeComesBackWholeAndIsWithinAStep) {
  const storage::TubeImage tube{std::string(200, 't'), {longest_rule(), 0, 5}, {9s, TimePoint(9s)}};
  const std::string bytes = bytes_of({tube, test_clock});
  EXPECT_EQ(stored_size(tube), frame_header_size + bytes.size());
  EXPECT_LT(stored_size(tube), Budget::step);
  Record record;
  ASSERT_TRUE(decode(bytes, test_clock, record));
  EXPECT_EQ(std::tie(record.tube.name, record.tube.settings, record.tube.pause),
            std::tie(tube.name, tube.settings, tube.pause));
}

TEST(Record, OneThatIsShortOrLongIsRefused) {
  const std::string bytes = bytes_of({JobId{1}, full_job().status, test_clock});
  Record record;
  ASSERT_TRUE(decode(bytes, test_clock, record));
  EXPECT_FALSE(decode(bytes + 'x', test_clock, record));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decode(bytes.substr(0, size), test_clock, record)) << size;
  }
}

TEST(Frame, PassesOnlyInItsOwnLogAndPlace) {
  const std::string bytes(encode(FrameHeader{10, false, true, 77}, Salt{1}, {2, 40}).bytes());
  EXPECT_TRUE(decode_frame_header(bytes, Salt{1}, {2, 40}));
  EXPECT_FALSE(decode_frame_header(bytes, Salt{2}, {2, 40}));
  EXPECT_FALSE(decode_frame_header(bytes, Salt{1}, {3, 40}));
  EXPECT_FALSE(decode_frame_header(bytes, Salt{1}, {2, 41}));
}

TEST(Frame, NeverHasNoPayloadSoZerosAreNone) {
  EXPECT_FALSE(decode_frame_header(encode(FrameHeader{}, Salt{}, {}).bytes(), Salt{}, {}));
}

class Dates : public testing::Test {
 protected:
  Dates() {
    LoggedQueue first(disk);
    first.put("later", 100s);
    first.queue.pause(*first.client.used, 100s);
    first.rest();
  }

  SimulatedDisk disk;
};

TEST_F(Dates, TimeSpentStoppedCountsTowardDelaysAndPauses) {
  const LoggedQueue later(disk, {test_clock.offset + 30s});
  EXPECT_EQ(later.queue.find_job(JobId{1})->at(), TimePoint(70s));
  EXPECT_EQ(later.client.used->pause.until, TimePoint(70s));
}

TEST_F(Dates, WaitsThatEndedDuringAStopAreOver) {
  const LoggedQueue later(disk, {test_clock.offset + 100s});
  EXPECT_EQ(later.queue.find_job(JobId{1})->state(), JobState::ready);
  EXPECT_FALSE(later.client.used->pause.active());
}

TEST_F(Dates, AClockSetBackDuringAStopLengthensNoWait) {
  const LoggedQueue earlier(disk, {test_clock.offset - 24h});
  EXPECT_EQ(earlier.queue.find_job(JobId{1})->at(), TimePoint(100s));
  EXPECT_EQ(earlier.client.used->pause.until, TimePoint(100s));
}

TEST_F(Dates, RecordsFollowAClockThatWasStepped) {
  const WallClock stepped{test_clock.offset + 1h};
  {
    LoggedQueue running(disk);
    running.opened.log->set_clock(stepped);
    running.put("after the step", 10s);
    running.rest();
  }
  EXPECT_EQ(LoggedQueue(disk, stepped).queue.find_job(JobId{2})->at(), TimePoint(10s));
}

}  // namespace
}  // namespace haricot::test
