// The jobs, tubes and clients of the reference queue, as plain values.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "storage/job_image.hpp"
#include "storage/tube_image.hpp"

namespace haricot::storage::reference {

inline constexpr int nobody = -1;

struct Job {
  std::uint64_t id = 0;
  std::string tube;
  std::string key;
  std::string body;
  RetryRule rule;
  Millis ttr{0};
  Priority priority{};
  JobState state = JobState::ready;
  /// The end of its delay or TTR. `never` while it waits for a group.
  TimePoint deadline = never;
  int holder = nobody;
  std::uint64_t burial = 0;
  Counters counters;
  Failure failure = Failure::none;
  std::string error;
  /// Of the attempt that is under way.
  bool is_reported = false;
  std::string lane;
  /// In an ordered tube. 0 if it goes by its id.
  std::uint64_t place = 0;
  std::string group;
  std::string wait_for;
  bool is_waiting = false;
  /// While it waits, the end of its delay.
  TimePoint not_before;
  TimePoint expires = never;
  TimePoint buried_at;
  /// Its last attempt was not ended by its worker's `release`, `bury` or `fail`.
  bool was_cut_short = false;
  /// By `reset-on-kick`.
  bool has_been_reset = false;

  bool is_in_first_delay() const { return state == JobState::delayed && counters.attempts == 0; }
  bool can_expire() const { return state == JobState::ready || state == JobState::delayed; }
  bool is_expired(TimePoint now) const { return can_expire() && expires <= now; }
};

struct Put {
  /// Ready or buried.
  Job job;
  Millis delay{0};
  /// At most one of these two is given.
  std::optional<Millis> ttl;
  std::optional<Millis> expires_in;
  std::optional<protocol::OnDuplicate> on_duplicate;
  bool is_rerun = false;
};

struct Schedule {
  std::string tube;
  std::string timing;
  std::string options;
  std::string body;
  ScheduleProgress progress;
};

/// By id.
using Jobs = std::map<std::uint64_t, Job>;

struct Tube {
  std::string name;
  TubeSettings own;
  /// Those in effect.
  TubeSettings settings;
  TimePoint paused_until = never;
  std::uint64_t failures = 0;
  std::uint64_t exhausted = 0;
  std::uint64_t expired = 0;
  std::uint64_t duplicates = 0;
  /// The lanes that may give a job, in the order that they joined, each with that job's priority.
  std::vector<std::pair<std::string, Priority>> lanes_in_line;

  bool is_ordered() const { return settings.ordered == true; }
};

struct Client {
  std::string used = "default";
  std::set<std::string> watched = {"default"};
  /// The tubes that it has no right to work on.
  std::set<std::string> forbidden;
  /// It has sent a `watch`, an `ignore` or a `reserve`.
  bool is_worker = false;
  /// To a TTR or an operator, since its last reservation.
  bool has_lost_a_job = false;
  TimePoint wait_until = never;
  /// How its reserves ended.
  std::vector<std::string> heard;

  /// The tubes that it takes jobs from.
  std::set<std::string> sources() const {
    std::set<std::string> names = watched;
    std::erase_if(names, [&](const std::string& name) { return forbidden.contains(name); });
    return names;
  }
};

}  // namespace haricot::storage::reference
