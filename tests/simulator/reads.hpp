// A simulated server's reads of bodies. They take any time, end in any order, and fail.
#pragma once

#include "server/engine/engine.hpp"
#include "tests/binlog/simulated_disk.hpp"
#include "tests/simulator/dice.hpp"

namespace haricot::test {

/// So small that most bodies are on disk.
inline std::uint64_t any_cache_size(Dice& dice) {
  return dice.pick<std::uint64_t>({0, 4000, 64'000, 1'000'000});
}

class Reads {
 public:
  enum class Trouble : std::uint8_t { none, passing, lasting };

  /// After a turn.
  void take_from(server::Engine& engine) {
    while (server::BlockingTask* task = engine.next_read()) {
      out_.push_back({task});
    }
  }

  /// Runs one of those that are out, or tells of its end. False if none is out.
  bool step(Dice& dice, SimulatedDisk& disk, Trouble trouble, storage::TimePoint now) {
    if (out_.empty()) {
      return false;
    }
    const auto read = out_.begin() + static_cast<std::ptrdiff_t>(dice.below(out_.size()));
    if (!std::exchange(read->has_run, true)) {
      read->has_failed = trouble != Trouble::none;
      // A second error from the disk for the same record makes it a loss.
      disk.fail_reads(trouble == Trouble::lasting ? EIO : dice.pick({EIO, ENOMEM}),
                      static_cast<std::size_t>(trouble));
      read->task->run();
      disk.fail_reads(0, 0);
      return true;
    }
    server::BlockingTask* task = read->task;
    resumed_at_ = read->has_failed ? now + storage::Millis(100) : resumed_at_;
    out_.erase(read);
    task->finish({});
    return true;
  }

  /// The server reads nothing before then, after a failure.
  storage::TimePoint resumed_at() const { return resumed_at_; }

 private:
  struct Read {
    server::BlockingTask* task;
    bool has_run = false;
    bool has_failed = false;
  };

  std::vector<Read> out_;
  storage::TimePoint resumed_at_ = storage::TimePoint::min();
};

}  // namespace haricot::test
