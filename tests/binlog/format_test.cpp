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

std::string bytes_of(std::initializer_list<storage::Change> batch) {
  Encoder encoder;
  for (const storage::Change& change : batch) {
    encoder.add(change, test_clock);
  }
  std::string bytes;
  for (const std::string_view piece : encoder.pieces()) {
    bytes += piece;
  }
  return bytes;
}

std::string varint(std::uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value))
                     : static_cast<char>(value % 128 + 128) + varint(value / 128);
}

std::string item(std::uint64_t key, std::uint64_t value) {
  return varint(key) + varint(value);
}

Decoding decode(const std::string& bytes) {
  return Decoder().decode(bytes, test_clock);
}

const storage::RetryRule& longest_rule() {
  static const storage::RetryRule rule{
      7, storage::Backoff{storage::Backoff::Kind::steps, {32, storage::longest_wait}}, 100};
  return rule;
}

constexpr storage::ScheduleProgress longest_progress{
    storage::last_date, storage::last_date,          JobId{INT64_MAX}, UINT64_MAX, UINT64_MAX,
    UINT64_MAX,         storage::RunResult::refused, UINT8_MAX,        true};

storage::JobImage full_job() {
  return {JobId{9},
          TimePoint(5s),
          1500ms,
          {JobState::buried,
           storage::Failure::timeout,
           false,
           storage::Priority{UINT32_MAX},
           250ms,
           TimePoint(7s),
           TimePoint(6s),
           3,
           {1, 2, 3, 4, 5, 6},
           {},
           {},
           TimePoint(8s)},
          "tube",
          "key",
          "lane",
          "group",
          "other",
          "error",
          std::string_view("bo\0dy", 5),
          "attempts",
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

TEST(Record, AJobComesBackWholeAndTakesWhatItsSizesSay) {
  const storage::JobImage job = full_job();
  const std::string bytes = bytes_of({storage::JobAdded{job}});
  EXPECT_EQ(stored_size(storage::JobAdded{job}), frame_header_size + bytes.size());
  EXPECT_EQ(size_without_status(job) + size_of_status(job.status, job.created),
            frame_header_size + bytes.size());
  Decoder decoder;
  ASSERT_EQ(decoder.decode(bytes, test_clock), Decoding::ok);
  const storage::JobImage& read = std::get<storage::JobAdded>(decoder.changes().front()).job;
  EXPECT_EQ(read.status, job.status);
  EXPECT_EQ(*read.rule, longest_rule());
  EXPECT_EQ(std::tie(read.id, read.created, read.ttr, read.tube, read.key, read.error, read.body),
            std::tie(job.id, job.created, job.ttr, job.tube, job.key, job.error, job.body));
  EXPECT_EQ(std::tie(read.attempts, read.lane, read.group, read.wait_for),
            std::tie(job.attempts, job.lane, job.group, job.wait_for));
}

TEST(Record, TheLargestTubeComesBackWholeAndIsWithinAStep) {
  const storage::TubeImage tube{
      std::string(200, 't'),
      {longest_rule(), 0, 5, 4000000000s, true, 1'000'000,
       protocol::Rate{1'000'000'000, std::chrono::days(365)}, UINT32_MAX,
       protocol::JsonPointer{std::string(256, '/')}, UINT32_MAX, std::nullopt, INT64_MAX,
       storage::longest_wait, protocol::OnExpiry::bury, storage::longest_wait,
       protocol::KeySource{std::string(256, '/')}, storage::longest_wait,
       protocol::OnDuplicate::replace, 1U << 12},
      {9s, TimePoint(9s)}};
  const std::string bytes = bytes_of({storage::TubeChanged::of(tube)});
  EXPECT_EQ(stored_size(storage::TubeChanged::of(tube)), frame_header_size + bytes.size());
  EXPECT_LT(frame_header_size + bytes.size(), Budget::step);
  Decoder decoder;
  ASSERT_EQ(decoder.decode(bytes, test_clock), Decoding::ok);
  const auto& read = std::get<storage::TubeChanged>(decoder.changes().front());
  EXPECT_EQ(std::tuple(read.name, *read.settings, read.pause),
            std::tuple(tube.name, tube.settings, tube.pause));
}

TEST(Record, NoJobIsLargerThanTheBudgetAssumes) {
  storage::JobStatus status = full_job().status;
  status.delay = storage::longest_wait;
  status.burial = INT64_MAX;
  status.holder = storage::ClientId{INT64_MAX};
  status.counters = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
  EXPECT_LE(size_of_status(status, TimePoint()), max_status_size);
  status.place = JobId{std::exchange(status.burial, 0)};
  EXPECT_LE(size_of_status(status, TimePoint()), max_status_size);

  const std::string text(70'000, 't');
  const storage::RetryRule rule{UINT32_MAX, longest_rule().backoff, 100};
  storage::JobImage job{JobId{INT64_MAX},
                        {},
                        storage::longest_wait,
                        status,
                        text,
                        text,
                        text,
                        "group",
                        "other",
                        text,
                        text};
  EXPECT_LE(stored_size(storage::JobAdded{job}), size_at_most(job));
  job.rule = &rule;
  EXPECT_LE(stored_size(storage::JobAdded{job}), size_at_most(job));
  const storage::ScheduleAdvanced advance{std::string_view(text).substr(0, 200), longest_progress};
  job.advance = &advance;
  EXPECT_LE(stored_size(storage::JobAdded{job}), size_at_most(job));
}

TEST(Record, AScheduleComesBackWholeAndNeverOutgrowsItsRoom) {
  storage::ScheduleChanged schedule{"nightly", "reports", "every=5 overlap=false", "pri=3", "body"};
  const std::uint64_t room = size_of_named(schedule);
  schedule.progress = longest_progress;
  EXPECT_LE(stored_size(schedule), room);
  const std::string bytes = bytes_of({schedule});
  Decoder decoder;
  ASSERT_EQ(decoder.decode(bytes, test_clock), Decoding::ok);
  const auto& read = std::get<storage::ScheduleChanged>(decoder.changes().front());
  EXPECT_EQ(std::tuple(read.name, read.tube, read.timing, read.options, read.body),
            std::tuple("nightly", "reports", "every=5 overlap=false", "pri=3", "body"));
  EXPECT_EQ(read.progress, longest_progress);

  schedule.timing = "every=5 splay=3";
  EXPECT_EQ(decode(bytes_of({schedule})), Decoding::too_new);
}

TEST(Record, ADeleteThatKeepsAKeyAndCountsInAGroupIsWithinAStep) {
  const std::string name(200, 'n');
  const std::string attempt(storage::attempt_log::max_bare_size, 'a');
  const JobId id{INT64_MAX};
  const storage::Finish finish{storage::Outcome::retried, TimePoint(1s), 4000000000s};
  EXPECT_LT(stored_size(storage::KeyFreed{id}) + stored_size(storage::KeyKept{id, name, name}) +
                stored_size(storage::JobRemoved{id, {}, finish, attempt}) +
                stored_size(storage::GroupChanged{name, UINT64_MAX, name.substr(0, 64)}),
            Budget::step);
}

TEST(Record, APlainJobTakesAtMost56BytesBesideItsBodyAndTube) {
  const auto overhead = [](std::uint64_t id, std::uint32_t priority, storage::Millis wait,
                           std::string_view tube, std::string_view body) {
    const storage::JobStatus status{.state = wait == 60s ? JobState::ready : JobState::delayed,
                                    .priority = storage::Priority{priority},
                                    .delay = wait == 60s ? 0s : wait,
                                    .at = TimePoint(wait == 60s ? 0s : wait)};
    return stored_size(storage::JobAdded{
               {.id = JobId{id}, .ttr = wait, .status = status, .tube = tube, .body = body}}) -
           tube.size() - body.size();
  };
  EXPECT_EQ(overhead(1'000'000, 1024, 60s, "emails", std::string(100, 'x')), 29U);
  EXPECT_EQ(overhead(30'000'000'000, UINT32_MAX, storage::longest_wait, std::string(200, 't'),
                     std::string(65'535, 'x')),
            56U);
}

TEST(Record, LongTextsAreNotCopied) {
  const std::string body(5000, 'b');
  storage::JobImage job = full_job();
  job.body = body;
  Encoder encoder;
  encoder.add(storage::JobAdded{job}, test_clock);
  EXPECT_EQ(static_cast<const void*>(encoder.pieces()[1].data()), body.data());
}

TEST(Record, OneThatIsCutInAFieldIsMalformed) {
  const std::string bytes = bytes_of({storage::ErrorChanged{JobId{300}, "text"}});
  const std::size_t without_fields = 3;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_EQ(decode(bytes.substr(0, size)),
              size == without_fields ? Decoding::ok : Decoding::malformed)
        << size;
  }
}

TEST(Record, ImpossibleValuesAreMalformed) {
  const std::string status = item(record::status, 1);
  for (const std::string& bytes :
       {item(field::ttr, 1), item(record::status, 0), item(record::status, UINT64_MAX),
        status + item(field::priority, 1ULL << 32), status + item(field::delay, 1ULL << 60),
        status + item(field::state, 3), status + item(field::burial, 1),
        status + item(field::kicks, 0) + std::string(11, '\x80'),
        item(record::tube, 0) + item(field::tube, 1) + "\n",
        item(record::tube, 0) + item(key_of(field::first_setting + 1, Wire::bytes), 2) +
            "\x01\x80"}) {
    EXPECT_EQ(decode(bytes), Decoding::malformed) << testing::PrintToString(bytes);
  }
}

// What later releases may write.

TEST(Later, FieldsAndRecordsThatAreNotKnownAreSkipped) {
  const std::string fields = item(key_of(900, Wire::varint), UINT64_MAX) +
                             item(key_of(901, Wire::bytes), 3) + "\x0f\x0f\x0f" +
                             varint(key_of(902, Wire::fixed64)) + "12345678";
  const std::string record =
      item(key_of(77, Wire::record), 5) + fields + item(key_of(903, Wire::varint) | essential, 1);
  const std::string bytes = record + bytes_of({storage::JobRemoved{JobId{4}}}) + fields +
                            item(field::reason, 2) + record +
                            bytes_of({storage::DelayEnded{JobId{6}}}) + record;
  Decoder decoder;
  ASSERT_EQ(decoder.decode(bytes, test_clock), Decoding::ok);
  ASSERT_EQ(decoder.changes().size(), 2U);
  const auto removed = std::get<storage::JobRemoved>(decoder.changes()[0]);
  EXPECT_EQ(removed.id, JobId{4});
  EXPECT_EQ(removed.reason, storage::JobRemoved::Reason::flushed);
  EXPECT_EQ(subject_of(decoder.changes()[1]), JobId{6});
}

TEST(Later, WhatMustBeUnderstoodIsTooNewAndGivesNoPartOfItsBatch) {
  const std::string known = bytes_of({storage::JobRemoved{JobId{4}}});
  for (const std::string& unknown :
       {item(key_of(77, Wire::record) | essential, 5),
        item(key_of(900, Wire::varint) | essential, 1),
        item(record::status, 1) + item(field::state, 4),
        item(record::tube, 0) + item(key_of(field::first_setting + 2, Wire::varint), 101),
        item(record::tube, 0) + item(key_of(field::first_setting + 1, Wire::bytes), 1) + "\x09"}) {
    Decoder decoder;
    EXPECT_EQ(decoder.decode(known + unknown, test_clock), Decoding::too_new);
    EXPECT_TRUE(decoder.changes().empty());
  }
}

TEST(Later, ANewCauseOrReasonReadsAsTheGeneralOne) {
  Decoder decoder;
  ASSERT_EQ(decoder.decode(item(record::status, 1) + item(field::failure, 40) +
                               item(record::removal, 1) + item(field::reason, 40),
                           test_clock),
            Decoding::ok);
  EXPECT_EQ(std::get<storage::JobChanged>(decoder.changes()[0]).status.failure,
            storage::Failure::failed);
  EXPECT_EQ(std::get<storage::JobRemoved>(decoder.changes()[1]).reason,
            storage::JobRemoved::Reason::deleted);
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
    first.queue.pause("default", 100s);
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
  const storage::WallClock stepped{test_clock.offset + 1h};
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
