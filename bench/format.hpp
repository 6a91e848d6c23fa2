// Writes figures as people read them, to three digits. One that was not measured is "-".
#pragma once

#include <string>

#include "bench/series.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {

// Room for the longest name of a workload, and a space.
inline constexpr int name_width = 30;

std::string format_value(double value, Unit unit);
std::string format_percent(double share);
std::string format_ratio(double ratio);
// From the lowest to the highest.
std::string format_range(const Summary& ratios);
std::string format_title(const Workload& workload, std::size_t size);

}  // namespace haricot::bench
