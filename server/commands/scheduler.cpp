#include "server/commands/scheduler.hpp"

#include <fmt/format.h>

#include "server/calendar/calendar.hpp"
#include "server/commands/timing.hpp"

namespace haricot::server {
namespace {

using storage::RunResult;
using storage::Schedule;
using storage::ScheduleAdvanced;

/// A turn's share. Each time counts for so much, and its body for its size.
constexpr std::size_t bytes_per_turn = 512 * 1024;
constexpr std::size_t bytes_per_time = 4096;

constexpr storage::Millis retry_for_room{10};
constexpr storage::Seconds retry_for_zone{60};

/// Gives the options their usual spelling, or else says what is wrong with them. `zone` is for
/// `tz` to point to.
std::optional<result::BadTiming> normalise(protocol::Options& options, std::string& zone) {
  if (options.every > storage::Millis(0)) {
    return std::nullopt;
  }
  const auto cron = protocol::parse_cron(options.cron);
  if (const auto* fault = std::get_if<protocol::CronFault>(&cron)) {
    return result::BadTiming{fault->field};
  }
  options.cron = std::get<protocol::Cron>(cron).text;
  zone = calendar::find_zone(options.tz.empty() ? "UTC" : options.tz).value_or("");
  options.tz = zone == "UTC" ? std::string_view() : zone;
  return zone.empty() ? std::optional(result::BadTiming{"tz"}) : std::nullopt;
}

bool is_the_same(const storage::ScheduleChanged& change, const Schedule& old) {
  return change.tube == old.tube && change.timing == old.timing && change.options == old.options &&
         change.body == old.body;
}

}  // namespace

std::string_view last_refusal_in(const storage::ScheduleProgress& progress) {
  if (progress.refused == 0) {
    return {};
  }
  return progress.last_refusal == zone_is_missing ? "tz" : name_of(Refusal{progress.last_refusal});
}

Result define_schedule(Context& context, std::string_view name, protocol::Options options,
                       std::string_view body) {
  using Change = result::ScheduleShown::Change;
  std::string zone;
  if (const std::optional<result::BadTiming> fault = normalise(options, zone)) {
    return *fault;
  }
  const std::string timing = format_timing(options);
  const std::string job_options = format_job_options(options);
  const storage::Schedules& schedules = context.queue().schedules();
  const Schedule* old = schedules.find(name);
  storage::ScheduleChanged change{
      name,
      options.tube,
      timing,
      job_options,
      body,
      old != nullptr ? old->progress : storage::ScheduleProgress{.is_paused = options.paused}};
  if (old != nullptr && is_the_same(change, *old)) {
    return result::ScheduleShown{old, Change::unchanged};
  }
  if (const Timing times(timing); old == nullptr || !times.coincides_with(Timing(old->timing))) {
    const auto next = times.next_after(std::max(context.wall_time(), change.progress.last));
    if (!next) {
      return result::BadTiming{"tz"};
    }
    change.progress.next = *next;
  }
  if (const auto obstacle = obstacle_to_memory(context, nullptr, sizeof(Schedule) + body.size())) {
    return *obstacle;
  }
  const Change done = old != nullptr ? Change::changed : Change::added;
  const storage::Verdict verdict = context.queue().store(change);
  return verdict == storage::Verdict::done
             ? result::ScheduleShown{schedules.find(name), done}
             : not_done(context, verdict, Refusal::max_schedules, name);
}

Result put_scheduled(Context& context, const Schedule& schedule, ScheduleAdvanced advance) try {
  const protocol::Options options =
      protocol::parse_options(schedule.options, protocol::option::of_scheduled_job).options;
  Insertion job = Insertion::of(options, schedule.body, context.queue().now());
  job.image.tube = schedule.tube;
  ++advance.progress.runs;
  advance.progress.last_result = RunResult::put;
  return insert(context, nullptr, job, &advance);
} catch (const std::bad_alloc&) {
  return refuse(context, Refusal::out_of_memory);
}

storage::TimePoint Scheduler::next_deadline() const {
  const Schedule* first = context_.queue().schedules().first();
  if (first == nullptr || context_.queue().suspension().restoring()) {
    return storage::never;
  }
  const storage::Duration wall = first->progress.next.time_since_epoch();
  return std::max(context_.clock().from_wall(wall.count()), rests_until_);
}

void Scheduler::run() try {
  const storage::Queue& queue = context_.queue();
  for (std::size_t work = 0; work < bytes_per_turn && next_deadline() <= queue.now();) {
    const Schedule& schedule = *queue.schedules().first();
    work += bytes_per_time + schedule.body.size();
    if (!queue.has_room(storage::Step::removal) || !run(schedule)) {
      rests_until_ = queue.now() + retry_for_room;
    }
  }
} catch (const std::bad_alloc&) {
  rests_until_ = context_.queue().now() + retry_for_room;
}

bool Scheduler::has_missed(storage::WallTime time) const {
  return time + longest_lateness < context_.wall_time() ||
         (context_.cluster() == nullptr && time < context_.clock().date_of(started_));
}

bool Scheduler::run(const Schedule& schedule) {
  const Timing timing(schedule.timing);
  ScheduleAdvanced advance{schedule.name, schedule.progress};
  storage::ScheduleProgress& progress = advance.progress;
  const bool is_missed = has_missed(progress.next);
  const auto next = timing.next_after(is_missed ? context_.wall_time() : progress.next);
  progress.last =
      std::exchange(progress.next, next.value_or(context_.wall_time() + retry_for_zone));

  RunResult result = RunResult::put;
  if (!next) {
    progress.last_refusal = zone_is_missing;
    result = RunResult::refused;
  } else if (is_missed && timing.options().skips_missed) {
    result = RunResult::missed;
  } else if (!timing.options().overlap && context_.queue().find_job(progress.last_job) != nullptr) {
    result = RunResult::overlap;
  } else if (const Result put = put_scheduled(context_, schedule, advance); must_retry(put)) {
    return false;
  } else if (const auto* refusal = std::get_if<Refusal>(&put)) {
    progress.last_refusal = static_cast<std::uint8_t>(*refusal);
    result = RunResult::refused;
  } else if (std::get<result::Number>(put).status == protocol::Status::exists) {
    result = RunResult::duplicate;
  }
  if (result != RunResult::put) {
    pass(advance, result);
  }
  context_.count_run(result);
  return true;
}

void Scheduler::pass(ScheduleAdvanced advance, RunResult result) {
  storage::ScheduleProgress& progress = advance.progress;
  progress.last_result = result;
  ++(result == RunResult::refused ? progress.refused : progress.skipped);
  context_.queue().advance_schedule(advance);
  if (result == RunResult::refused) {
    context_.warn(Warning::schedules,
                  fmt::format("schedule {} has put no job: it was refused for {}", advance.name,
                              last_refusal_in(progress)));
  }
}

}  // namespace haricot::server
