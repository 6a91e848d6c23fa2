#include "storage/candidate.hpp"

#include "storage/attempts.hpp"
#include "storage/text/reason.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

std::string_view name_of(JobState state) {
  constexpr std::array<std::string_view, 4> names = {"ready", "delayed", "reserved", "buried"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(Failure failure) {
  constexpr std::array<std::string_view, 6> names = {"none",    "failed",     "released",
                                                     "timeout", "disconnect", "buried"};
  return names.at(static_cast<std::size_t>(failure));
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 5> names = {"done", "deleted", "flushed", "failed",
                                                     "retried"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string_view Candidate::tube() const {
  return job != nullptr ? job->tube().name : finished->tube();
}

bool Candidate::error_is_old() const {
  return attempts::error_is_old(error(), failure(), attempts());
}

TimePoint Candidate::time() const {
  if (job == nullptr) {
    return finished->finished_at();
  }
  return job->state() == JobState::buried ? job->at() : job->created();
}

std::string Candidate::reason() const {
  std::string found = error_is_old() ? "" : text::reason_in(error());
  return found.empty() ? "(" + std::string(name_of(failure())) + ")" : found;
}

}  // namespace haricot::storage
