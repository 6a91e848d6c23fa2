// What is said of a tube beside its counts: who works on it, and what is amiss.
#include "server/report/figures.hpp"

namespace haricot::server {

using storage::JobState;

std::uint64_t TubeFacts::workers() const {
  return tube.name == storage::default_tube_name
             ? tube.watchers.count_waiting() + tube.census.in(JobState::reserved)
             : tube.watchers.count_entitled();
}

std::string_view TubeFacts::held_back() const {
  if (tube.census.in(JobState::ready) == 0) {
    return {};
  }
  if (const storage::Suspension& all = queue.suspension(); all.active()) {
    return all.restoring() ? "restoring" : "paused_all";
  }
  if (const storage::Hold hold = hold_on(tube); hold != storage::Hold::none) {
    return name_of(hold);
  }
  return tube.census.in(JobState::reserved) == 0 && workers() == 0 ? "no_worker" : "";
}

bool TubeFacts::is_paced() const {
  return hold_on(tube) >= storage::Hold::rate && !queue.suspension().active();
}

std::vector<std::string_view> TubeFacts::attention() const {
  std::vector<std::string_view> reasons;
  if (!held_back().empty() && !is_paced()) {
    reasons.emplace_back("held_back");
  }
  if (tube.census.in(JobState::buried) + finished_failures() > 0) {
    reasons.emplace_back("failed_jobs");
  }
  if (quota_for(tube, 1, 1) != storage::Verdict::done) {
    reasons.emplace_back("full");
  }
  return reasons;
}

std::vector<LaneFacts> TubeFacts::largest_lanes(std::size_t count) const {
  std::vector<LaneFacts> largest;
  if (tube.lane_count() > 0) {
    for (const storage::Lane* lane : tube.lanes->largest(count)) {
      largest.push_back({lane, tube.lanes->hold_on(*lane)});
    }
  }
  return largest;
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
