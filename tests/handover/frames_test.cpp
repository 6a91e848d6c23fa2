// Frames, and a queue as a stream of them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"
#include "tests/handover/transfer.hpp"

namespace haricot::test {
namespace {

using binlog::FrameKind;
using binlog::FrameQueue;
using binlog::FrameReader;
using testing::ElementsAre;

std::string take_all(FrameQueue& frames, std::size_t at_a_time = SIZE_MAX) {
  std::string bytes;
  while (!frames.empty()) {
    const std::string_view piece = frames.front().substr(0, at_a_time);
    bytes += piece;
    frames.consume(piece.size());
  }
  return bytes;
}

FrameQueue four_frames() {
  FrameQueue frames;
  frames.add(FrameKind{16});
  frames.add(FrameKind::changes, std::array<std::string_view, 3>{"one", "", "two"});
  frames.add(storage::SharedBody::copy_of("body"));
  frames.add(FrameKind::changes, "job");
  frames.add(FrameKind{200});
  return frames;
}

/// Each frame as its kind, its bytes and the body that came ahead of it.
std::vector<std::string> frames_in(std::initializer_list<std::string_view> pieces) {
  FrameReader reader(6, 4);
  std::vector<std::string> frames;
  for (const std::string_view piece : pieces) {
    // A copy, so that the sanitizer notices a frame that points into an earlier piece.
    const std::vector<char> copy(piece.begin(), piece.end());
    std::string_view input(copy.data(), copy.size());
    while (const auto frame = reader.read(input)) {
      frames.push_back(fmt::format("{}:{}:{}", static_cast<int>(frame->kind), frame->bytes,
                                   reader.take_body().view()));
    }
  }
  EXPECT_TRUE(reader.is_between_frames());
  return frames;
}

TEST(Frames, ComeOutTheSameHoweverLittleIsTakenAtATime) {
  FrameQueue whole = four_frames();
  const std::uint64_t size = whole.size();
  const std::string expected = take_all(whole);
  EXPECT_EQ(expected.size(), size);
  for (std::size_t at_a_time = 1; at_a_time < size; ++at_a_time) {
    FrameQueue frames = four_frames();
    ASSERT_EQ(take_all(frames, at_a_time), expected) << at_a_time;
  }
}

TEST(Frames, AreReadTheSameWhereverTheyAreCut) {
  FrameQueue frames = four_frames();
  const std::string stream = take_all(frames);
  const std::string_view bytes = stream;
  for (std::size_t first = 0; first <= bytes.size(); ++first) {
    for (std::size_t second = first; second <= bytes.size(); ++second) {
      ASSERT_THAT(frames_in({bytes.substr(0, first), bytes.substr(first, second - first),
                             bytes.substr(second)}),
                  ElementsAre("16::", "1:onetwo:", "1:job:body", "200::"))
          << first << " and " << second;
    }
  }
}

TEST(Frames, AReaderStopsAtOneThatIsTooLarge) {
  FrameQueue frames = four_frames();
  const std::string stream = take_all(frames);
  for (FrameReader reader : {FrameReader(5, 4), FrameReader(6, 3)}) {
    std::string_view input = stream;
    while (const auto frame = reader.read(input)) {
      EXPECT_NE(frame->bytes, "job");
    }
    EXPECT_TRUE(reader.has_failed());
  }
}

TEST(HandoverFeed, GivesUpOnAReaderThatLagsAndTheQueueGoesOn) {
  SimulatedDisk disk;
  LoggedQueue live(disk);
  FrameQueue frames;
  binlog::Feed feed(live.queue, frames, test_clock, 1000);
  const std::string body(300, 'x');
  for (int round = 0; round < 10; ++round) {
    live.put(body);
    feed.fill(500);
    take_all(frames);
  }
  ASSERT_TRUE(feed.fill(500));

  for (int round = 0; round < 10; ++round) {
    live.put(body);
  }
  EXPECT_TRUE(feed.is_overrun());
  EXPECT_FALSE(feed.fill(500));
  EXPECT_TRUE(frames.empty());
  live.rest();
  EXPECT_EQ(LoggedQueue(disk).queue.census().jobs, 20);
}

TEST(QueueReceiver, SkipsAnUnknownFrameAndRefusesOneThatItCannotRead) {
  storage::Queue queue{storage::TimePoint()};
  handover::QueueReceiver receiver(queue, {});
  EXPECT_NO_THROW(receiver.take({FrameKind{200}, "\xff"}, {}));
  for (const FrameKind kind : {FrameKind::changes, handover::kind::connection}) {
    EXPECT_THROW(receiver.take({kind, "\xff"}, {}), handover::Failure);
  }
}

}  // namespace
}  // namespace haricot::test
