// A connection as the queue sees it: what it uses, watches, holds and waits for.
#pragma once

#include <memory>
#include <string>

#include "storage/job.hpp"
#include "storage/watch.hpp"

namespace haricot::storage {

enum class WaitEnd : std::uint8_t { timed_out, deadline_soon, out_of_memory };

struct Roles {
  bool is_producer = false;
  bool is_worker = false;
};

/// Hears how a wait ended. It is called in the middle of a change, so it may not call the queue.
class Worker {
 public:
  virtual void reserved(const Job& job) noexcept = 0;
  virtual void wait_ended(WaitEnd end) noexcept = 0;

  /// Asked when a TTR has run out: whether the server has yet to run a command that this client
  /// sent by then, or to let out a reply that was ready by then. If so, the timeout is put off.
  virtual bool is_kept_waiting(TimePoint /*deadline*/) { return false; }

  /// For people who ask who holds a job.
  virtual std::string address() const = 0;
  virtual Roles roles() const { return {}; }
  /// Asked at each watch, and by `Queue::review_rights`. If not, that watch delivers nothing.
  virtual bool may_work_on(std::string_view /*tube*/) const { return true; }
  /// For an operator: ends the connection soon. False if it cannot be reached.
  virtual bool hang_up() { return false; }

 protected:
  ~Worker() = default;
};

/// Only `Clients`, `Waiters` and the watches change one, and `Queue` what it awaits.
class Client {
 public:
  bool waiting() const { return ticket != 0; }

  void note_command(TimePoint now) { last_command_ = ticks_at(now); }
  Duration idle_for(TimePoint now) const { return Ticks(ticks_at(now) - last_command_); }
  TimePoint last_command(TimePoint now) const {
    return now - now.time_since_epoch() % Ticks(1) - idle_for(now);
  }

  void note_loss(bool has_lost_a_job) const {
    if (watches) {
      watches->has_lost_a_job = has_lost_a_job;
    }
  }

  ClientId id{};
  /// Null once the connection is gone, while its jobs are still being taken back.
  Worker* worker = nullptr;
  Tube* used = nullptr;
  /// Null until it reserves or names a tube to watch, which most producers never do. It counts as a
  /// watcher of `default` all the same.
  std::unique_ptr<Watches> watches;
  Heap<Job, ByDeadline> held;
  /// Set by its session as that ends. The jobs that were reserved later never reached the worker.
  TimePoint unreached_after = never;

  Ticket ticket = 0;
  /// The job that its reserve has got, while that job's body is being read. It is not `waiting`
  /// then, but waits on if the body is lost.
  Job* awaited = nullptr;
  /// The end of its last reserve that had to wait.
  TimePoint wait_until = never;
  /// Both are for `Waiters`.
  SetHook waiter_hook;
  ListHook unparked_hook;

  /// The end of its wait or of its first TTR.
  TimePoint due = never;

  /// The worker's, from its first reservation on. A connection that is gone no longer knows it.
  std::unique_ptr<const std::string> address;
  ListHook hook;
  std::uint32_t timer_position = not_in_heap;

 private:
  /// Small enough to fill a gap. The count wraps after 13 years, which no difference minds.
  using Ticks = std::chrono::duration<std::uint32_t, std::deci>;

  static std::uint32_t ticks_at(TimePoint time) {
    return std::chrono::duration_cast<Ticks>(time.time_since_epoch()).count();
  }

  std::uint32_t last_command_ = 0;
};

}  // namespace haricot::storage
