// Runs workloads in rounds, in which their sides take turns, and reduces the rounds to medians.
#pragma once

#include <string>
#include <vector>

#include "bench/workloads.hpp"

namespace haricot::bench {

struct Plan {
  std::string haricotd;
  std::string haricot;
  std::string beanstalkd;
  std::string floor;
  // An earlier haricotd, or empty.
  std::string earlier;
  std::string etcd;
  Machine machine;
  int rounds = 5;
  double seconds = 1;
  double scale = 1;
};

// The rounds of one server at one size.
struct Series {
  std::vector<Sample> samples;

  double median(double Sample::* field) const;
  // The range of the rounds, as a share of their median.
  double spread(double Sample::* field) const;
};

struct Result {
  const Workload* workload = nullptr;
  std::size_t size = 0;
  // beanstalkd, or the usual size.
  Series baseline;
  // Haricot, or the grown size.
  Series subject;
  // The third side of `Contrast::tenants` and `Contrast::timing`.
  Series beanstalkd;
  // Further sides of a comparison, which may have no samples.
  Series floor;
  Series earlier;
  // Empty unless the workload failed, which leaves it no samples.
  std::string error;

  // Times better than beanstalkd, or times the figure at the usual size.
  double ratio() const { return ratio(subject, baseline); }
  // The same for any two sides.
  double ratio(const Series& side, const Series& base) const;
};

// Shows progress on stderr. A workload that fails does not stop the others.
std::vector<Result> run_rounds(const Plan& plan, const std::vector<const Workload*>& workloads);

}  // namespace haricot::bench
