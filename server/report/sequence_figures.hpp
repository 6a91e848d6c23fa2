// The tables of what is reported of schedules, groups and kept keys, and the pages of their lists.
// See figures.hpp.
#pragma once

#include "server/commands/result.hpp"
#include "server/commands/timing.hpp"
#include "server/report/triage_figures.hpp"

namespace haricot::server {

struct ScheduleFacts {
  explicit ScheduleFacts(const storage::Schedule& of) : schedule(of), timing(of.timing) {}

  struct Time {
    storage::WallTime at;
    std::string local;
  };
  /// Up to three.
  std::vector<Time> next_times() const;

  const storage::Schedule& schedule;
  Timing timing;
};

/// One of groups or keys looks at about 8,192 things at most, so it may be short before the end.
template <class Item>
struct Page {
  std::vector<Item> items;
  /// Empty at the end.
  std::string next;
};

Page<ScheduleFacts> page_of(const storage::Queue& queue, const result::ScheduleList& wanted);
Page<storage::GroupProgress> page_of(const storage::Queue& queue, const result::GroupList& wanted);
Page<storage::KeyKept> page_of(const storage::Queue& queue, const result::KeyList& wanted);

std::string_view name_of(result::ScheduleShown::Change change);

std::span<const Figure<ScheduleFacts>> schedule_figures();
std::span<const Figure<ScheduleFacts::Time>> schedule_time_figures();
std::span<const Figure<storage::GroupProgress>> progress_figures();
std::span<const Figure<Facts<storage::KeyKept>>> kept_key_figures();

}  // namespace haricot::server
