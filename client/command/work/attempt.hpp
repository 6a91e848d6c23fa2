// One attempt at one job: its child, the touches that keep the job, its time limit, and what the
// server and the log are told at the end.
#pragma once

#include "client/command/work/child.hpp"
#include "client/command/work/feed.hpp"

namespace haricot::command {

class Attempt {
 public:
  /// If the program cannot be started, gives the job back and throws a `Failure`.
  Attempt(Context& context, Feed& feed, Delivery delivery, const Reaper& reaper,
          const FileLimit& file_limit);

  /// Does whatever is due. True once the attempt is over.
  bool tend();

  /// Ends the child, to give the job back. It sends SIGTERM, or SIGKILL if SIGTERM was sent before.
  void abandon();

  void add_waits(std::vector<pollfd>& waits) const { child_.add_waits(waits); }
  client::Deadline next_deadline() const { return std::min(next_touch_, next_signal_); }

 private:
  enum class Course : std::uint8_t { running, timed_out, abandoned };

  struct Verdict {
    enum class Outcome : std::uint8_t { done, retrying, failed, returned, lost };

    Outcome outcome;
    std::uint64_t retry_in = 0;
  };

  Child start(const Reaper& reaper, const FileLimit& file_limit);
  void terminate(Course reason);
  void touch();
  void lose(std::string_view cause);
  std::string error_text(int status) const;
  Verdict settle(const std::string& error);
  bool may_delete();
  Verdict fail(const std::string& error);
  Verdict fail_on_beanstalkd();
  void log(Verdict verdict, std::string_view error) const;
  std::string name() const;

  Context& context_;
  const WorkOptions& options_;
  Feed& feed_;
  Delivery delivery_;
  std::uint64_t number_;
  Millis touch_interval_;
  client::Deadline began_ = client::Clock::now();
  client::Deadline next_touch_;
  client::Deadline next_signal_;
  Course course_ = Course::running;
  Child child_;
};

}  // namespace haricot::command
