// A schedule as the words of `add-schedule`, and back from the figures of `show-schedule`.
#pragma once

#include "haricot/values.hpp"

namespace haricot::client {

std::string_view name_of(Schedule::Missed missed);
std::optional<Schedule::Missed> find_missed(std::string_view name);

std::string_view checked_schedule_name(std::string_view name);

/// Without its end. It throws a `bad_argument` for all that can be refused without a server. `used`
/// is the tube for a job that names none.
std::string add_schedule_line(const Schedule& schedule, std::string_view used = {});

/// Without its job's body. It throws a `bad_argument` for an option that it cannot read.
Schedule schedule_in(const Stats& stats);

}  // namespace haricot::client
