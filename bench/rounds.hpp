// Runs workloads in rounds, in which their sides take turns, and repeats the whole run.
#pragma once

#include <string>
#include <vector>

#include "bench/series.hpp"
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
  int runs = 1;
  int rounds = 5;
  double seconds = 1;
  double scale = 1;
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
  // Empty unless the workload failed in some run, which leaves it no samples.
  std::string error;

  // Times better than beanstalkd, or else the subject's figure over the baseline's.
  Summary ratio() const;
  Summary times_better(const Series& side, const Series& base) const;
};

// Shows progress on stderr. A workload that fails does not stop the others.
std::vector<Result> run_plan(const Plan& plan, const std::vector<const Workload*>& workloads);

}  // namespace haricot::bench
