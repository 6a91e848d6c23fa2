// Writes results as text: tables for a terminal or for Markdown, and the phrases in them.
#pragma once

#include <string>
#include <vector>

#include "bench/rounds.hpp"

namespace haricot::bench {

enum class Layout { terminal, markdown };

std::string format_title(const Workload& workload, std::size_t size);
std::string format_ratio(double ratio);
// One line with both figures.
std::string format_summary(const Result& result);

// A table for each kind of contrast among the results, and a line on the machine and the plan.
std::string format_tables(const Plan& plan, const std::vector<Result>& results, Layout layout);

}  // namespace haricot::bench
