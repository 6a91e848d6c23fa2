// The schedules, by name and by their next times. The queue only keeps them. Working out a time
// takes a calendar, and putting a job takes the server's limits, so both are left to the server.
#pragma once

#include <map>
#include <string>

#include "storage/change.hpp"
#include "storage/timers.hpp"

namespace haricot::storage {

/// See `ScheduleChanged`.
struct Schedule {
  static Schedule of(const ScheduleChanged& change);
  ScheduleChanged stored() const { return {name, tube, timing, options, body, progress}; }

  std::string name;
  std::string tube;
  std::string timing;
  std::string options;
  std::string body;
  ScheduleProgress progress;

  /// Its next time, as if the monotonic clock were the wall's.
  TimePoint due = never;
  std::uint32_t timer_position = not_in_heap;
};

class Schedules {
 public:
  using All = std::map<std::string, Schedule, std::less<>>;

  /// Allocates all that `apply` needs.
  All prepare(const ScheduleChanged& change);
  void apply(All prepared);
  /// It does nothing if there is no such schedule.
  void apply(const ScheduleAdvanced& change);
  void clear();

  const All& all() const { return by_name_; }
  const Schedule* find(std::string_view name) const;
  /// The one whose time comes next. Null if all are paused, or there are none.
  const Schedule* first() const { return timers_.next_due() != never ? &timers_.first() : nullptr; }
  /// About how much memory they take, here and in a journal's index.
  std::uint64_t footprint() const { return footprint_; }

 private:
  void set_timer(Schedule& schedule);

  All by_name_;
  Timers<Schedule> timers_;
  std::uint64_t footprint_ = 0;
};

}  // namespace haricot::storage
