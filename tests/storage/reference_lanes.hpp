// The reference queue's lanes. Every tube has them here: the jobs without one are in the lane "".
#pragma once

#include <tuple>

#include "tests/storage/reference_values.hpp"

namespace haricot::storage::reference {

/// It reads only such bodies as the test makes: flat objects whose values are short strings.
inline std::string field_in(const std::string& body, const std::string& pointer) {
  const std::string lead = "\"" + pointer.substr(1) + "\":\"";
  if (body.find(lead) == std::string::npos) {
    return "";
  }
  const std::string rest = body.substr(body.find(lead) + lead.size());
  return rest.substr(0, rest.find('"'));
}

/// What the jobs of one lane add up to.
struct Lane {
  std::size_t jobs = 0;
  std::size_t ready = 0;
  std::size_t reserved = 0;
  std::size_t retrying = 0;
  /// The first of its ready jobs.
  Job* next = nullptr;
  /// Why it may not give that job. Empty if it may, or has none.
  std::string held_back;
};

inline std::map<std::string, Lane> lanes_of(const Tube& tube, Jobs& jobs) {
  const auto order = [&](const Job& job) {
    return tube.is_ordered() ? std::tuple(Priority{}, job.place != 0 ? job.place : job.id)
                             : std::tuple(job.priority, job.id);
  };
  std::map<std::string, Lane> lanes;
  for (auto& [id, job] : jobs) {
    if (job.tube != tube.name) {
      continue;
    }
    Lane& lane = lanes[job.lane];
    ++lane.jobs;
    lane.ready += job.state == JobState::ready ? 1 : 0;
    lane.reserved += job.state == JobState::reserved ? 1 : 0;
    lane.retrying += job.state == JobState::delayed && !job.is_in_first_delay() ? 1 : 0;
    if (job.state == JobState::ready && (lane.next == nullptr || order(job) < order(*lane.next))) {
      lane.next = &job;
    }
  }
  for (auto& [name, lane] : lanes) {
    if (lane.ready > 0 && tube.is_ordered() && lane.reserved + lane.retrying > 0) {
      lane.held_back = "ordered";
    } else if (lane.ready > 0 &&
               lane.reserved >= tube.settings.lane_max_reserved.value_or(UINT32_MAX)) {
      lane.held_back = "lane_max_reserved";
    }
  }
  return lanes;
}

/// To be called after each change of a job. A lane leaves the line if it has no job to give, or one
/// of another priority. Those that have one and are not in line join at the back, oldest job first.
inline void line_up_lanes(Tube& tube, Jobs& jobs) {
  std::map<std::uint64_t, std::pair<std::string, Priority>> giving;
  for (const auto& [name, lane] : lanes_of(tube, jobs)) {
    if (lane.next != nullptr && lane.held_back.empty()) {
      giving[lane.next->id] = {name, lane.next->priority};
    }
  }
  std::erase_if(tube.lanes_in_line, [&](const auto& in_line) {
    return std::erase_if(giving, [&](const auto& entry) { return entry.second == in_line; }) == 0;
  });
  for (const auto& entry : giving) {
    tube.lanes_in_line.push_back(entry.second);
  }
}

/// Of the first lane in line among those with the best priority. Null if none is in line.
inline Job* next_of_lanes(const Tube& tube, Jobs& jobs) {
  const auto first = std::ranges::min_element(tube.lanes_in_line, {},
                                              [](const auto& lane) { return lane.second; });
  return first != tube.lanes_in_line.end() ? lanes_of(tube, jobs).at(first->first).next : nullptr;
}

}  // namespace haricot::storage::reference
