// One `[[schedule]]` of the config file, as the command that adds it.
#pragma once

#include "server/config/config_entry.hpp"

namespace haricot::server {

struct ScheduleOption {
  std::string name;
  /// The whole line of its `add-schedule`, without the line end.
  std::string line;
  std::string body;
  /// What a message about it begins with.
  std::string origin;

  bool operator==(const ScheduleOption&) const = default;
};

/// These two throw `BadUsage`.
std::vector<ScheduleOption> read_schedules(const std::vector<ConfigTable>& tables);
void check_schedule_bodies(const std::vector<ScheduleOption>& schedules, std::size_t max_job_size);

}  // namespace haricot::server
