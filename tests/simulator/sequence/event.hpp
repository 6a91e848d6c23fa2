// One change of a queue, with all that it takes to judge it.
#pragma once

#include <fmt/format.h>

#include "storage/queue.hpp"
#include "tests/simulator/sequence/intents.hpp"
#include "tests/simulator/violation.hpp"

namespace haricot::test {

/// When something happened. A lone server's simulator knows that exactly, and a cluster's only that
/// it was between two commits.
struct Moment {
  storage::TimePoint earliest;
  storage::TimePoint latest;
  storage::WallTime earliest_date;
  storage::WallTime latest_date;
  /// Of a lone server, by its wall clock as that is now.
  storage::WallTime started;
  /// The journal has just denied room for something.
  bool lacks_room = false;
};

/// What runs have been through, to show that they reach the hard cases.
struct SequenceCoverage {
  std::uint64_t expiries = 0;
  std::uint64_t discards = 0;
  std::uint64_t waits_ended = 0;
  std::uint64_t waits_broken = 0;
  std::uint64_t starts_by_hand = 0;
  std::uint64_t members_counted = 0;
  std::uint64_t keys_kept = 0;
  std::uint64_t keys_taken = 0;
  std::uint64_t scheduled_jobs = 0;
  std::uint64_t times_skipped = 0;
  std::uint64_t times_missed = 0;
  std::uint64_t times_refused = 0;
};

struct Event {
  const storage::TubeSettings& settings_of(std::string_view tube) const {
    return before.tubes().settings_for(tube);
  }

  /// Throws `Violation`, naming the job that the change is about.
  void require(bool holds, std::string_view what) const {
    if (!holds) {
      throw Violation(fmt::format("job {} {}", number(subject_of(change)), what));
    }
  }

  const storage::Change& change;
  /// The job that it is about and a copy of the queue, both as they are before it.
  const storage::Job* job;
  const storage::Queue& before;
  const Moment& when;
  const Intents& intents;
  SequenceCoverage& seen;
};

/// The rules look at every job, so that they owe nothing to the queue's own indexes.
inline const storage::Job* first_job_that(const storage::Queue& queue, auto is_wanted) {
  const storage::Job* job = queue.find_job_from({});
  while (job != nullptr && !is_wanted(job->image())) {
    job = queue.find_job_from(next(job->id()));
  }
  return job;
}

inline bool is_a_delete(const storage::JobRemoved& removed) {
  return removed.reason == storage::JobRemoved::Reason::done ||
         removed.reason == storage::JobRemoved::Reason::deleted;
}

}  // namespace haricot::test
