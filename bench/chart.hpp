// Draws the ratios to beanstalkd as an SVG bar chart, with the range of the runs on each bar.
#pragma once

#include <string>
#include <vector>

#include "bench/rounds.hpp"

namespace haricot::bench {

// Leaves out growth workloads and those that failed.
std::string draw_chart(const std::vector<Result>& results);

}  // namespace haricot::bench
