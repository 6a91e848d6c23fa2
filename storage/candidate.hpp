// A live or a finished job, as a search looks at it.
#pragma once

#include "storage/finished_job.hpp"

namespace haricot::storage {

std::string_view name_of(JobState state);
std::string_view name_of(Failure failure);
std::string_view name_of(Outcome outcome);

/// One of the two pointers is null.
struct Candidate {
  Job* job = nullptr;
  FinishedJob* finished = nullptr;

  JobId id() const { return job != nullptr ? job->id() : finished->id(); }
  std::string_view tube() const;
  bool body_is_on_disk() const { return job != nullptr && job->body_is_on_disk(); }
  std::string_view body() const { return job != nullptr ? job->body() : finished->body(); }
  std::string_view error() const { return job != nullptr ? job->error() : finished->error(); }
  std::string_view attempts() const {
    return job != nullptr ? job->attempts() : finished->attempts();
  }
  Failure failure() const { return job != nullptr ? job->status().failure : finished->failure(); }
  /// See `attempts::error_is_old`.
  bool error_is_old() const;

  /// What its age counts from: its burial or its end, and otherwise its put.
  TimePoint time() const;
  /// The line that stands for its error. This and `reason` add to `work`; see `Sieve`.
  std::string headline(std::size_t& work) const;
  /// Why it last failed, in the same words as for others that failed alike.
  std::string reason(std::size_t& work) const;
};

}  // namespace haricot::storage
