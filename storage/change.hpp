// What can happen to a queue, as values. A change gives the result and never the request, so
// applying it needs neither the rules nor the clock that produced it. A restart, a replica and a
// backup all read this one stream.
//
// A change owns nothing that it points to. Whoever keeps one must copy those bytes, or encode it.
#pragma once

#include <variant>

#include "storage/job_image.hpp"
#include "storage/overloaded.hpp"
#include "storage/suspension.hpp"

namespace haricot::storage {

/// A whole job, from a put or a snapshot. It replaces any job with that id.
struct JobAdded {
  JobAdded() = default;
  explicit JobAdded(const JobImage& image) : job(image) {}

  JobImage job;
};

/// A ready or delayed job was handed to a worker. It is `JobChanged` in short, for the common case.
struct JobReserved {
  JobId id{};
  ClientId holder{};
  TimePoint until;
  /// The new counts.
  std::uint32_t reserves = 1;
  std::uint32_t attempts = 1;

  JobStatus applied_to(JobStatus status) const {
    status.state = JobState::reserved;
    status.at = until;
    status.is_waiting = false;
    status.burial = 0;
    status.counters.reserves = reserves;
    status.counters.attempts = attempts;
    status.holder = holder;
    return status;
  }
};

/// A reserved job's TTR began again.
struct JobTouched {
  JobId id{};
  TimePoint until;
};

/// A delayed job is ready.
struct DelayEnded {
  JobId id{};
};

struct JobChanged {
  JobId id{};
  JobStatus status;
};

/// A job has a new error text, or with an empty one none.
struct ErrorChanged {
  JobId id{};
  std::string_view error;
};

/// See attempt_log.hpp.
struct AttemptsChanged {
  JobId id{};
  std::string_view attempts;
};

/// A job that is not reserved is in another tube.
struct JobMoved {
  JobId id{};
  std::string_view tube;
};

struct JobRemoved {
  /// The values are stored.
  enum class Reason : std::uint8_t {
    /// Deleted by the worker that held it.
    done,
    /// Deleted while nobody held it.
    deleted,
    flushed,
    expired,
    /// It has been buried for as long as its tube's `keep-failed`.
    discarded,
  };

  JobId id{};
  Reason reason = Reason::done;
  /// Set if the job goes into the history.
  std::optional<Finish> finish{};
  /// With that, a log of the attempt that the removal ends, if it ends one.
  std::string_view attempt{};
};

/// A whole job of the history. It replaces any there with that id.
///
/// No change tells when one leaves the history. Each copy of a queue keeps to its own limits.
struct JobArchived {
  FinishedImage finished;
};

/// A restore has begun, whose jobs may have the ids of finished ones.
struct HistoryCleared {};

/// All that is stored of a tube, or of a pattern. The settings are its own.
struct TubeChanged {
  std::string_view name;
  /// Never null.
  const TubeSettings* settings = nullptr;
  Pause pause;

  static TubeChanged of(const TubeImage& tube) { return {tube.name, &tube.settings, tube.pause}; }

  /// There is nothing to store of such a tube.
  bool plain() const { return settings->empty() && !pause.active(); }
};

/// The key of this job stays taken, though the job goes or has gone.
struct KeyKept {
  JobId id{};
  std::string_view tube;
  std::string_view key;
  TimePoint until;
};

/// A job has its key no more, and none is kept for it.
struct KeyFreed {
  JobId id{};
};

/// All that is stored of a group, beside its jobs.
struct GroupChanged {
  std::string_view name;
  /// There is nothing to store while this is 0.
  std::uint64_t done = 0;
  /// See `Group::scope`.
  std::string_view scope;
};

/// All that is stored of a schedule. Without a `timing`, it has been removed.
struct ScheduleChanged {
  std::string_view name;
  std::string_view tube;
  /// As `protocol::format_timing` and `format_job_options` give them.
  std::string_view timing;
  std::string_view options;
  std::string_view body;
  ScheduleProgress progress;
};

struct DrainChanged {
  bool draining = false;
};

struct SuspensionChanged {
  Suspension suspension;
};

/// No id up to this one may be issued again. A snapshot needs it, since those jobs may be gone.
struct IdsIssued {
  JobId highest{};
};

using Change = std::variant<JobAdded, JobReserved, JobTouched, DelayEnded, JobChanged, ErrorChanged,
                            JobRemoved, TubeChanged, DrainChanged, IdsIssued, SuspensionChanged,
                            AttemptsChanged, JobMoved, JobArchived, HistoryCleared, KeyKept,
                            KeyFreed, GroupChanged, ScheduleChanged, ScheduleAdvanced>;

/// The live job or the kept key that a change is about, or 0 if it is about none.
inline JobId subject_of(const Change& change) {
  return visit_inline(
      [](const auto& each) {
        if constexpr (requires { each.job; }) {
          return each.job.id;
        } else if constexpr (requires { each.id; }) {
          return each.id;
        } else {
          return JobId{};
        }
      },
      change);
}

/// The highest id that the change shows to have been issued, to a job or as a place. Otherwise 0.
inline JobId highest_id_in(const Change& change) {
  if (const auto* changed = std::get_if<JobChanged>(&change)) {
    return std::max(changed->id, changed->status.place);
  }
  if (const auto* added = std::get_if<JobAdded>(&change)) {
    return std::max(added->job.id, added->job.status.place);
  }
  const auto* issued = std::get_if<IdsIssued>(&change);
  return issued != nullptr ? issued->highest : subject_of(change);
}

}  // namespace haricot::storage
