// Pages through the jobs of a tube that are in one state, a bounded amount of work at a time.
#pragma once

#include <vector>

#include "storage/queue.hpp"

namespace haricot::storage {

/// A place in a listing: a job id or, for buried jobs, a stamp. 0 is before the first job.
using Cursor = std::uint64_t;

/// The place just after this job, among those in its state.
inline Cursor cursor_at(const Job& job) {
  return job.state() == JobState::buried ? job.stamp() : number(job.id());
}

struct JobPage {
  /// Buried jobs in burial order, others by id. It may be short, or empty, before the end.
  std::vector<Job*> jobs;
  /// Empty at the end.
  std::optional<Cursor> next;
};

JobPage list_jobs(const Queue& queue, const Tube& tube, JobState state, Cursor after,
                  std::size_t limit);

}  // namespace haricot::storage
