#include "tests/simulator/machine.hpp"

#include <fmt/format.h>

#include "tests/simulator/live_bytes.hpp"

namespace haricot::test {

using storage::Millis;
using storage::TimePoint;

void Machine::event(const std::function<void()>& action) const {
  process->engine->set_time(now, clock);
  action();
  process->engine->settle();
}

void Machine::turn() const {
  process->engine->set_time(now, clock);
  if (server::BlockingTask* task = process->engine->run_turn()) {
    process->task = task;
  }
  process->reads.take_from(*process->engine);
}

bool Machine::turn_if_due() {
  catch_up_with_queue();
  const bool due = process->engine->next_deadline() <= now;
  if (due) {
    turn();
  }
  return due;
}

bool Machine::step_task() const {
  if (!process->task) {
    return false;
  }
  if (!process->task_has_run) {
    process->task->run();
    process->task_has_run = true;
  } else {
    finish_task();
    turn();
  }
  return true;
}

void Machine::finish_task() const {
  if (process->task) {
    if (!std::exchange(process->task_has_run, false)) {
      process->task->run();
    }
    std::exchange(process->task, nullptr)->finish({});
  }
}

bool Machine::step_read(Reads::Trouble trouble) {
  catch_up_with_queue();
  process->engine->set_time(now, clock);
  const bool had_one = process->reads.step(stage_.dice, disk, trouble, process->queue.now());
  if (had_one) {
    turn();
  }
  return had_one;
}

bool Machine::await_reads() {
  const TimePoint end = process->reads.resumed_at();
  return std::exchange(now, std::max(now, std::min(end, process->engine->next_deadline()))) < end;
}

void Machine::come_to_rest() {
  for (std::size_t work = 0;
       turn_if_due() || step_task() || step_read(Reads::Trouble::none) || await_reads(); ++work) {
    require(work < 100'000, "the server never comes to rest");
  }
  const server::StorageFigures figures = process->durability->figures();
  for (const auto& actor : process->actors) {
    if (actor && !actor->is_served()) {
      throw Violation(fmt::format("'{}' waits for a server at rest, with {} of {} bytes live",
                                  actor->unanswered(), figures.live_bytes, figures.file_bytes));
    }
  }
  const std::uint64_t kept = figures.live_bytes + 2 * process->queue.history().footprint();
  // Compaction moves no finished job during a handover, and so may stand still.
  const bool may_lag = is_handing_over && !process->queue.history().empty();
  require(may_lag || figures.file_bytes <= 2 * kept + 8 * largest_segment,
          fmt::format("{} bytes on disk for {} live", figures.file_bytes, figures.live_bytes));
}

// The disk takes no time here, so a sync that is begun in time is in time.
void Machine::pass_time(Millis time) {
  const TimePoint end = now + time;
  for (come_to_rest(); now < end; come_to_rest()) {
    now = std::min(end, process->engine->next_deadline());
  }
  stage_.history.check_nothing_is_overdue();
  if (process->log != nullptr) {
    check_live_bytes(process->log->index(), process->queue);
  }
}

void Machine::step_clock(storage::Duration step) {
  clock.offset += step;
  stage_.history.step_clock(clock);
  turn();
}

}  // namespace haricot::test
