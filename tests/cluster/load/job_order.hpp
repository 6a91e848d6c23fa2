// Looks for an order of one job's operations that the model allows, and in which each takes effect
// between its request and its reply. This is Wing and Gong's search for a linearization.
#pragma once

#include "tests/cluster/load/job_model.hpp"

namespace haricot::test {

/// Throws `Violation`, with the job's story, if there is none.
void find_order(const JobRecord& record);

}  // namespace haricot::test
