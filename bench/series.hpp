// The samples of one side of a workload, and their reduction to medians: first of the rounds in
// each run, and then of the runs.
#pragma once

#include <vector>

#include "bench/sample.hpp"

namespace haricot::bench {

// Of those values that were measured. With none, all three are `unmeasured`.
struct Summary {
  double lowest = unmeasured;
  double median = unmeasured;
  double highest = unmeasured;
};

struct Series {
  // The rounds of each run.
  std::vector<std::vector<Sample>> runs;

  double median(double Sample::* field) const;
  // The range of the first run's rounds, as a share of their median.
  double spread(double Sample::* field) const;
};

// Sides are compared only within a run, since the machine's speed drifts between runs.
Summary ratio_by_run(const Series& dividend, const Series& divisor, double Sample::* field);

}  // namespace haricot::bench
