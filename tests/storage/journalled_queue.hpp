// A bare queue whose journal keeps each batch, and has as much room as a test says.
#pragma once

#include "binlog/format/decoder.hpp"
#include "binlog/format/encoder.hpp"
#include "storage/sweep.hpp"
#include "tests/storage/bare_queue.hpp"

namespace haricot::storage {

class JournalledQueue : public testing::Test, public BareQueue, public Journal {
 protected:
  /// Far more jobs than a slice takes.
  static constexpr std::size_t crowd = 3000;
  static constexpr std::size_t slice = 100;

  JournalledQueue() { queue.report_to(*this); }

  bool has_room(Step step) const override { return step <= room; }
  Admission admit(const Entry& /*entry*/) override {
    return has_room(Step::other) ? Admission::granted : Admission::refused;
  }
  void append(Batch batch) override {
    EXPECT_TRUE(room.has_value()) << "a batch came without room";
    encoder_.clear();
    for (const Entry& entry : batch) {
      encoder_.add(entry.change, clock_);
    }
    std::string& bytes = batches.emplace_back();
    for (const std::string_view piece : encoder_.pieces()) {
      bytes += piece;
    }
  }

  /// Passes `visit` the changes of the first `count` batches, as the log would give them back.
  void read_back(std::size_t count, auto visit) const {
    binlog::Decoder decoder;
    for (const std::string& bytes : std::span(batches).first(count)) {
      ASSERT_EQ(decoder.decode(bytes, clock_), binlog::Decoding::ok);
      std::ranges::for_each(decoder.changes(), visit);
    }
  }

  JobId put_many(std::size_t count, const JobImage& image) {
    const JobId first = next(queue.highest_id());
    while (count-- > 0) {
      put(image);
    }
    return first;
  }

  Job& job(JobId id) const { return *queue.find_job(id); }
  std::uint64_t count(std::string_view tube, JobState state) const {
    return queue.find_tube(tube) != nullptr ? queue.find_tube(tube)->census.in(state) : 0;
  }

  /// Time passes, and the queue has yet to get a turn.
  void skip(Duration time) { queue.set_time(queue.now() + time); }
  bool has_work() const { return queue.next_deadline() <= queue.now(); }
  /// Gives the number of batches that it has written.
  std::size_t take_turn() {
    const std::size_t before = batches.size();
    queue.advance(queue.now(), slice);
    return batches.size() - before;
  }

  void wait(Client& client) {
    ASSERT_EQ(queue.reserve(client), nullptr);
    queue.wait(client, never);
  }

  /// Gives the number of jobs that it has acted on.
  std::uint64_t sweep(const Sweep::Plan& plan) {
    Sweep work(plan, queue);
    while (!work.run(queue, slice)) {
    }
    return work.count();
  }

  /// The last step that there is room for.
  std::optional<Step> room = Step::other;
  std::vector<std::string> batches;

 private:
  WallClock clock_{Seconds(1'800'000'000)};
  binlog::Encoder encoder_;
};

}  // namespace haricot::storage
