// What is promised of schedules. Each change must account for the very next time, and for that one
// alone unless it was missed. A job and its time must be one change. So a log that is cut anywhere
// has exactly one job for each time that it has come to.
#pragma once

#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

/// Throws `Violation`.
void check_schedules(const Event& event);

/// A schedule whose time had come by `date`, and has not been seen to. Empty if there is none.
std::string overdue_schedule_in(const storage::Queue& queue, storage::WallTime date);

}  // namespace haricot::test
