// The reference queue's groups. A group is no more than the jobs that name it.
#pragma once

#include "tests/storage/reference_values.hpp"

namespace haricot::storage::reference {

/// Oldest first.
inline std::vector<Job*> jobs_where(Jobs& jobs, auto holds) {
  std::vector<Job*> found;
  for (auto& [id, job] : jobs) {
    if (holds(job)) {
      found.push_back(&job);
    }
  }
  return found;
}

inline std::vector<Job*> members_of(Jobs& jobs, const std::string& group) {
  return jobs_where(jobs, [&](const Job& job) { return !group.empty() && job.group == group; });
}

/// Whether a member that existed at the job's put is still there.
inline bool is_held_back(Jobs& jobs, const Job& job) {
  return std::ranges::any_of(members_of(jobs, job.wait_for),
                             [&](const Job* member) { return member->id < job.id; });
}

inline std::vector<Job*> waiting_for(Jobs& jobs, const Job& member) {
  return jobs_where(jobs, [&](const Job& job) {
    return job.is_waiting && job.wait_for == member.group && job.id > member.id;
  });
}

}  // namespace haricot::storage::reference
