#include "tests/simulator/sequence/schedule_rules.hpp"

#include "protocol/options.hpp"

namespace haricot::test {
namespace {

using storage::RunResult;
using storage::ScheduleProgress;
using storage::WallTime;

constexpr storage::Seconds missed_after{60};

/// A schedule as the rules see it. It needs no calendar, since the simulators' expressions all come
/// to a period.
class Timetable {
 public:
  Timetable(const Event& event, const storage::ScheduleChanged& schedule)
      : event_(event),
        schedule_(schedule),
        timing_(protocol::parse_options(schedule.timing, protocol::option::of_timing).options) {}

  /// `old` is null for a new schedule.
  void check_definition(const Timetable* old) const {
    ScheduleProgress expected{.is_paused = schedule_.progress.is_paused};
    expected = old != nullptr ? old->schedule_.progress : expected;
    if (old == nullptr || old->times() != times()) {
      expected.next = schedule_.progress.next;
      require_first_after_now(schedule_.progress);
    }
    expect(schedule_.progress == expected, "has the wrong progress once it is defined");
  }

  /// `job` is the one that comes with the new progress, or null.
  void check_advance(const ScheduleProgress& after, const storage::JobImage* job) const {
    ScheduleProgress expected = schedule_.progress;
    if (after.last != expected.last) {
      check_time(after, expected);
    } else if (job != nullptr) {
      expect(event_.intents.has(Intent::run, schedule_.name), "gives two jobs for one time");
    } else {
      expect(event_.intents.has(Intent::pause_or_resume, schedule_.name), "moves on by itself");
      require_first_after_now(after);
      expected.next = after.next;
      expected.is_paused = !expected.is_paused;
    }
    if (job != nullptr) {
      expect(job->tube == schedule_.tube && job->body == schedule_.body, "puts the wrong job");
      ++expected.runs;
      expected.last_job = job->id;
      expected.last_result = RunResult::put;
      ++event_.seen.scheduled_jobs;
    } else if (after.last != schedule_.progress.last) {
      check_excuse(after, expected);
    }
    expect(after == expected, "has the wrong counts");
  }

 private:
  void expect(bool holds, std::string_view what) const {
    if (!holds) {
      throw Violation(fmt::format("schedule {}, due at {}, {}", schedule_.name,
                                  schedule_.progress.next.time_since_epoch().count(), what));
    }
  }

  std::tuple<storage::Millis, std::string_view, std::string_view> times() const {
    return {timing_.every, timing_.cron, timing_.tz};
  }

  storage::Millis period() const {
    if (timing_.cron.empty()) {
      return timing_.every;
    }
    return std::chrono::minutes(timing_.cron.starts_with("*/2 ") ? 2 : 1);
  }

  /// A time that has come never comes again, though the clock be set back.
  void require_first_after_now(const ScheduleProgress& progress) const {
    expect(progress.next.time_since_epoch() % period() == storage::Millis(0) &&
               progress.next > std::max(event_.when.earliest_date, progress.last) &&
               progress.next - period() <= std::max(event_.when.latest_date, progress.last),
           "has the wrong next time");
  }

  bool is_missed_at(WallTime date) const {
    const WallTime time = schedule_.progress.next;
    return time < event_.when.started || time + missed_after < date;
  }

  void check_time(const ScheduleProgress& after, ScheduleProgress& expected) const {
    const WallTime time = schedule_.progress.next;
    expect(!schedule_.progress.is_paused, "runs in a pause");
    expect(time <= event_.when.latest_date, "runs too soon");
    expect(after.last == time && time > schedule_.progress.last, "runs for another time");
    if (after.next != time + period() || is_missed_at(event_.when.earliest_date)) {
      expect(is_missed_at(event_.when.latest_date), "passes over a time that is not missed");
      require_first_after_now(after);
      ++event_.seen.times_missed;
    }
    if (after.last_result == RunResult::put) {
      expect(!timing_.skips_missed || !is_missed_at(event_.when.earliest_date),
             "gives a job for a missed time");
      expect(!overlaps(), "overlaps its last job");
    }
    expected.last = time;
    expected.next = after.next;
  }

  bool overlaps() const {
    return !timing_.overlap && event_.before.find_job(schedule_.progress.last_job) != nullptr;
  }

  bool may_be_duplicate() const {
    const std::string_view key =
        protocol::parse_options(schedule_.options, protocol::option::of_scheduled_job).options.key;
    if (key.empty()) {
      return event_.settings_of(schedule_.tube).key_by.has_value();
    }
    return event_.before.find_keyed(schedule_.tube, key) != nullptr ||
           event_.before.kept_keys().find(schedule_.tube, key) != nullptr;
  }

  /// For a time that has given no job.
  void check_excuse(const ScheduleProgress& after, ScheduleProgress& expected) const {
    const RunResult result = expected.last_result = after.last_result;
    if (result == RunResult::refused) {
      expect(event_.when.lacks_room, "is refused though there is room");
      ++expected.refused;
      expected.last_refusal = after.last_refusal;
      ++event_.seen.times_refused;
      return;
    }
    expect((result == RunResult::overlap && overlaps()) ||
               (result == RunResult::duplicate && may_be_duplicate()) ||
               (result == RunResult::missed && timing_.skips_missed &&
                is_missed_at(event_.when.latest_date)),
           "gives no job, for no reason");
    ++expected.skipped;
    ++event_.seen.times_skipped;
  }

  const Event& event_;
  storage::ScheduleChanged schedule_;
  protocol::Options timing_;
};

std::optional<Timetable> timetable_of(const Event& event, std::string_view name) {
  const storage::Schedule* schedule = event.before.schedules().find(name);
  return schedule != nullptr ? std::optional(Timetable(event, schedule->stored())) : std::nullopt;
}

}  // namespace

void check_schedules(const Event& event) {
  if (const auto* changed = std::get_if<storage::ScheduleChanged>(&event.change);
      changed != nullptr && !changed->timing.empty()) {
    const std::optional<Timetable> old = timetable_of(event, changed->name);
    return Timetable(event, *changed).check_definition(old ? &*old : nullptr);
  }
  const auto* added = std::get_if<storage::JobAdded>(&event.change);
  const auto* advance =
      added != nullptr ? added->job.advance : std::get_if<storage::ScheduleAdvanced>(&event.change);
  if (advance != nullptr) {
    const std::optional<Timetable> timetable = timetable_of(event, advance->name);
    require(timetable.has_value(), "a schedule runs that has been removed");
    timetable->check_advance(advance->progress, added != nullptr ? &added->job : nullptr);
  }
}

std::string overdue_schedule_in(const storage::Queue& queue, storage::WallTime date) {
  for (const auto& [name, schedule] : queue.schedules().all()) {
    if (!schedule.progress.is_paused && schedule.progress.next <= date) {
      return fmt::format("schedule {} does not run", name);
    }
  }
  return {};
}

}  // namespace haricot::test
