// The machine that a simulated server runs on: its disk, its clocks and its process. It takes the
// reactor's place, and runs turns, tasks and reads one at a time, as it is told.
#pragma once

#include "tests/simulator/process.hpp"

namespace haricot::test {

inline constexpr std::uint32_t largest_segment = 16384;
/// On the first, the log allocates all the room that its jobs may grow into. On the second, none.
inline constexpr std::uint64_t ample_space = 1U << 30;
inline constexpr std::uint64_t vast_space = 1ULL << 40;

class Machine {
 public:
  Machine(std::uint64_t seed, Stage& stage) : disk(seed), stage_(stage) {}

  /// Runs what a socket's event brings.
  void event(const std::function<void()>& action) const;
  void turn() const;
  /// These three are false if there was nothing to do.
  bool turn_if_due();
  /// Anything may happen between a task's issue, its run, and the news of its end.
  bool step_task() const;
  bool step_read(Reads::Trouble trouble);
  void finish_task() const;

  /// Runs until nothing is due. Throws `Violation` if a client then waits, or the files are too
  /// big.
  void come_to_rest();
  void pass_time(storage::Millis time);
  /// Sets the wall clock of a running server.
  void step_clock(storage::Duration step);
  /// Each job that finishes takes a nanosecond.
  void catch_up_with_queue() { now = process ? std::max(now, process->queue.now()) : now; }

  /// For a process that is about to have the files.
  void allow_files_of(const binlog::LogSettings& settings) {
    most_used = std::max(disk.used(), settings.max_disk.value_or(UINT64_MAX));
  }

  SimulatedDisk disk;
  /// By the present process: `--max-disk`, or what it found if that was more.
  std::uint64_t most_used = UINT64_MAX;
  storage::TimePoint now;
  storage::WallClock clock{storage::Seconds(1'800'000'000)};
  std::unique_ptr<Process> process;
  bool is_handing_over = false;

 private:
  /// Lets some of the pause pass that follows a failed read. False if there is none.
  bool await_reads();

  Stage& stage_;
};

}  // namespace haricot::test
