// What a queue answers when it is asked to take something in, or to give a job out.
#pragma once

#include "storage/journal.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

inline constexpr std::uint32_t max_jobs_per_tube = 4'000'000'000;

enum class Verdict : std::uint8_t {
  done,
  /// Nothing happened; see `Admission::later`.
  later,
  no_room,
  /// Of `max-jobs`, of tubes or patterns with settings, or of schedules.
  over_limit,
  over_max_bytes,
};

/// Whether the tube's own limits let it have so many more jobs and bytes.
inline Verdict quota_for(const Tube& tube, std::uint64_t jobs, std::uint64_t bytes) {
  const TubeSettings& limits = tube.settings();
  if (jobs > 0 &&
      tube.census.jobs >= std::min(limits.max_jobs.value_or(UINT32_MAX), max_jobs_per_tube)) {
    return Verdict::over_limit;
  }
  return limits.max_bytes && tube.census.bytes + bytes > *limits.max_bytes ? Verdict::over_max_bytes
                                                                           : Verdict::done;
}

inline Verdict verdict_of(Admission admission) {
  if (admission == Admission::granted) {
    return Verdict::done;
  }
  return admission == Admission::later ? Verdict::later : Verdict::no_room;
}

struct PutResult {
  Verdict verdict;
  JobId id{};
};

struct Reserved {
  /// Why there is no job yet, though there may be one: expired jobs come first, and it takes
  /// another turn, or room in the journal, to clear them away.
  enum class HoldUp : std::uint8_t { none, expired_jobs, room };

  Job* job = nullptr;
  HoldUp hold_up = HoldUp::none;
};

}  // namespace haricot::storage
