// The plain values of schedules, groups and kept keys.
#pragma once

#include "haricot/values.hpp"

namespace haricot {

// Schedules

/// A job that the server puts at set times.
struct Schedule {
  /// What the times give that pass while the server is down: one job for all of them, or none.
  enum class Missed { once, skip };

  /// Like a tube's name, and unique on one server.
  std::string name{};
  /// Without the members that restore a job. Its body has at most 65,535 bytes.
  NewJob job{};
  /// An expression of crontab(5), such as `30 2 * * mon-fri`. Give either this or `every`.
  std::string cron{};
  /// For `cron`, such as `Europe/Paris`. Empty is UTC.
  std::string time_zone{};
  /// From 100 ms. The times are its multiples since 1970.
  std::chrono::milliseconds every{0};
  Missed missed = Missed::once;
  /// If false, a time is skipped while the last job is still in the queue.
  bool overlap = true;
  /// `add_schedule` reads it only for a new schedule.
  bool paused = false;
};

struct ScheduledTime {
  std::chrono::sys_time<std::chrono::milliseconds> at{};
  /// In the schedule's time zone, such as `2027-01-04T02:30:00+01:00`.
  std::string local{};
};

struct ShownSchedule {
  /// Without its job's body, which `peek_schedule` gives.
  Schedule schedule{};
  /// With the keys of `show-schedule`, such as `runs`, `last-result` and `next-at-ms`.
  Stats stats{};
  /// The next three. Empty in a `SchedulePage`.
  std::vector<ScheduledTime> next{};
};

struct AddScheduleResult {
  /// `changed`: it has replaced a schedule of the same name, whose counts and pause it keeps.
  enum class Outcome { added, changed, unchanged, too_big };

  Outcome outcome = Outcome::too_big;
  /// Empty for `too_big`.
  ShownSchedule shown{};
};

struct SchedulePage {
  std::vector<ShownSchedule> schedules{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

// Groups and kept keys

struct ShownGroup {
  /// With the keys of `show-group`, such as `members`, `done` and `waiting`.
  Stats group{};
  /// The members that hold it, as in a `JobPage`: buried ones first, and then the oldest.
  std::vector<Stats> jobs{};
};

struct GroupPage {
  /// May be empty before the last page.
  std::vector<Stats> groups{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

/// A key that stays taken although its job is deleted.
struct KeptKey {
  std::string tube{};
  std::string key{};
  std::chrono::milliseconds time_left{0};
  /// What a put with this key is answered with. `keep_keys` ignores it.
  JobId id{};
};

struct KeyPage {
  /// May be empty before the last page.
  std::vector<KeptKey> keys{};
  /// Where the next page starts. Empty after the last.
  std::string next{};
};

}  // namespace haricot
