// The tables of results: the columns and the legend of each.
#pragma once

#include <string>
#include <vector>

#include "bench/grid.hpp"
#include "bench/rounds.hpp"

namespace haricot::bench {

// A table for each kind of contrast among the results, and a line on the machine and the plan.
std::string format_tables(const Plan& plan, const std::vector<Result>& results, Layout layout);

}  // namespace haricot::bench
