// Puts the schedules' jobs when their times come. A job and the step of its schedule are one
// record, so each time gives exactly one job, wherever a process ends.
#pragma once

#include "server/commands/insert.hpp"

namespace haricot::server {

/// Later than this, a time counts as missed. It is far longer than a handover or a failover takes.
inline constexpr storage::Seconds longest_lateness{60};

/// In `ScheduleProgress::last_refusal`, where the other values are those of `Refusal`.
inline constexpr std::uint8_t zone_is_missing = UINT8_MAX;
/// Empty if none of its puts has been refused.
std::string_view last_refusal_in(const storage::ScheduleProgress& progress);

class Scheduler {
 public:
  /// The times before now have been missed, unless the queue is a cluster's.
  explicit Scheduler(Context& context) : context_(context), started_(context.queue().now()) {}

  /// For a process that goes on from another, which had started then.
  void go_on_from(storage::TimePoint started) { started_ = started; }

  /// Sees to a turn's share of the times that have come.
  void run();
  storage::TimePoint next_deadline() const;

 private:
  /// False if it must wait for room or memory.
  bool run(const storage::Schedule& schedule);
  bool has_missed(storage::WallTime time) const;
  void pass(storage::ScheduleAdvanced advance, storage::RunResult result);

  Context& context_;
  storage::TimePoint started_;
  storage::TimePoint rests_until_ = storage::TimePoint::min();
};

/// What `add-schedule` does. `options` must name a tube, and either `cron` or `every`.
Result define_schedule(Context& context, std::string_view name, protocol::Options options,
                       std::string_view body);

/// Puts the schedule's job. Only if that is stored does the schedule get the progress `advance`.
Result put_scheduled(Context& context, const storage::Schedule& schedule,
                     storage::ScheduleAdvanced advance);

}  // namespace haricot::server
