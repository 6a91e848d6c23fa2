// What is said of a tube beside its counts: who works on it, and what is amiss.
#include "server/report/figures.hpp"

namespace haricot::server {

using storage::JobState;

std::uint64_t TubeFacts::workers() const {
  return tube.name == storage::default_tube_name
             ? tube.watchers.count_waiting() + tube.census.in(JobState::reserved)
             : tube.watchers.size();
}

std::string_view TubeFacts::held_back() const {
  if (tube.census.in(JobState::ready) == 0) {
    return {};
  }
  if (const storage::Suspension& all = queue.suspension(); all.active()) {
    return all.restoring() ? "restoring" : "paused_all";
  }
  if (storage::next_delivery(tube) == nullptr) {
    return tube.pause.active() ? "paused" : "max_reserved";
  }
  return tube.census.in(JobState::reserved) == 0 && workers() == 0 ? "no_worker" : "";
}

std::vector<std::string_view> TubeFacts::attention() const {
  std::vector<std::string_view> reasons;
  if (!held_back().empty()) {
    reasons.emplace_back("held_back");
  }
  if (tube.census.in(JobState::buried) + finished_failures() > 0) {
    reasons.emplace_back("failed_jobs");
  }
  if (is_full(tube)) {
    reasons.emplace_back("full");
  }
  return reasons;
}

std::uint64_t TubeFacts::finished_jobs() const {
  const storage::TubeHistory* history = queue.history().find_tube(tube.name);
  return history != nullptr ? history->jobs.size() : 0;
}

std::uint64_t TubeFacts::finished_failures() const {
  const storage::TubeHistory* history = queue.history().find_tube(tube.name);
  return history != nullptr ? history->failures : 0;
}

}  // namespace haricot::server
