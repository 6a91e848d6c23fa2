#include "storage/candidate.hpp"

#include "storage/attempts.hpp"
#include "storage/text/headline.hpp"
#include "storage/text/reason.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

/// For each byte of an error text, since the line may be its last.
constexpr std::size_t cost_of_a_headline = 4;
/// Of masking a line of a usual length.
constexpr std::size_t cost_of_a_reason = 8 * 1024;

}  // namespace

std::string_view name_of(JobState state) {
  constexpr std::array<std::string_view, 4> names = {"ready", "delayed", "reserved", "buried"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(Failure failure) {
  constexpr auto names =
      std::to_array<std::string_view>({"none", "failed", "released", "timeout", "disconnect",
                                       "buried", "expired", "flushed", "discarded"});
  return names.at(static_cast<std::size_t>(failure));
}

std::string_view name_of(Outcome outcome) {
  constexpr auto names = std::to_array<std::string_view>(
      {"done", "deleted", "flushed", "failed", "retried", "expired", "discarded"});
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

std::string Candidate::headline(std::size_t& work) const {
  work += cost_of_a_headline * error().size();
  return text::headline_of(error());
}

std::string Candidate::reason(std::size_t& work) const {
  work += cost_of_a_headline * error().size() + cost_of_a_reason;
  std::string found = error_is_old() ? "" : text::reason_in(error());
  return found.empty() ? "(" + std::string(name_of(failure())) + ")" : found;
}

}  // namespace haricot::storage
