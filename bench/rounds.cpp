#include "bench/rounds.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bench/table.hpp"

namespace haricot::bench {
namespace {

std::vector<double> sorted_values(const std::vector<Sample>& samples, double Sample::* field) {
  std::vector<double> values;
  for (const Sample& sample : samples) {
    if (!std::isnan(sample.*field)) {
      values.push_back(sample.*field);
    }
  }
  std::sort(values.begin(), values.end());
  return values;
}

struct Side {
  Trial trial;
  Series Result::* series;
};

void run_round(const Side& side, Result& result) {
  try {
    (result.*side.series).samples.push_back(result.workload->run(side.trial));
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", side.trial.program, error.what()));
  }
}

// An earlier haricotd may lack what the other workloads need.
bool is_comparison(const Workload& workload) {
  return std::ranges::count(comparison_workloads(), workload.name, &Workload::name) != 0;
}

std::vector<Side> choose_sides(const Plan& plan, const Workload& workload, std::size_t size) {
  Side baseline{{plan.machine, plan.haricotd, size, Seconds(plan.seconds), plan.haricot},
                &Result::baseline};
  Side subject{baseline.trial, &Result::subject};
  switch (workload.contrast) {
    case Contrast::cluster:
      subject.trial.etcd = plan.etcd;
      [[fallthrough]];
    case Contrast::servers:
      baseline.trial.program = plan.beanstalkd;
      baseline.trial.is_beanstalkd = true;
      break;
    case Contrast::generator:
      baseline.trial.command.clear();
      break;
    case Contrast::history:
      baseline.trial.is_without_history = true;
      break;
    case Contrast::tenants:
    case Contrast::timing:
      baseline.trial.is_plain = true;
      break;
    case Contrast::disk:
    case Contrast::search:
      baseline.trial.is_all_in_memory = true;
      break;
    case Contrast::sizes:
      subject.trial.size *= growth_factor;
      break;
    case Contrast::backlog:
      baseline.trial.etcd = subject.trial.etcd = plan.etcd;
      baseline.trial.size = small_backlog(size);
      break;
  }
  std::vector<Side> sides{baseline, subject};
  const auto add = [&](Series Result::* series, const std::string& program) -> Trial& {
    sides.push_back({subject.trial, series});
    sides.back().trial.program = program;
    return sides.back().trial;
  };
  if (has_third_side(workload.contrast)) {
    Trial& trial = add(&Result::beanstalkd, plan.beanstalkd);
    trial.is_beanstalkd = trial.is_plain = true;
  }
  if (workload.has_floor) {
    add(&Result::floor, plan.floor).is_floor = true;
  }
  if (!plan.earlier.empty() && is_comparison(workload)) {
    add(&Result::earlier, plan.earlier);
  }
  return sides;
}

void alternate(const Plan& plan, Result& result) {
  std::vector<Side> sides = choose_sides(plan, *result.workload, result.size);
  for (int round = 0; round < plan.rounds; ++round) {
    for (const Side& side : sides) {
      run_round(side, result);
    }
    // Taking turns to go first spreads the machine's drift over all sides.
    std::rotate(sides.begin(), sides.begin() + 1, sides.end());
    fmt::print(stderr, ".");
  }
}

Result run_workload(const Plan& plan, const Workload& workload, const std::vector<Result>& done) {
  // Workloads that differ only in their figure share their rounds.
  for (Result earlier : done) {
    if (earlier.workload->run == workload.run && earlier.workload->size == workload.size &&
        earlier.workload->contrast == workload.contrast) {
      earlier.workload = &workload;
      return earlier;
    }
  }
  const double size = std::max(1.0, std::round(static_cast<double>(workload.size) * plan.scale));
  Result result{.workload = &workload, .size = static_cast<std::size_t>(size)};
  try {
    alternate(plan, result);
  } catch (const std::exception& error) {
    return {.workload = &workload, .size = result.size, .error = error.what()};
  }
  return result;
}

}  // namespace

double Series::median(double Sample::* field) const {
  const std::vector<double> values = sorted_values(samples, field);
  if (values.empty()) {
    return unmeasured;
  }
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double Series::spread(double Sample::* field) const {
  const std::vector<double> values = sorted_values(samples, field);
  return values.size() < 2 ? unmeasured : (values.back() - values.front()) / median(field);
}

double Result::ratio(const Series& side, const Series& base) const {
  const double first = base.median(workload->figure.field);
  const double second = side.median(workload->figure.field);
  if (first <= 0 || second <= 0) {
    return unmeasured;
  }
  const bool inverted = needs_beanstalkd(workload->contrast) && !workload->figure.more_is_better;
  return inverted ? first / second : second / first;
}

std::vector<Result> run_rounds(const Plan& plan, const std::vector<const Workload*>& workloads) {
  std::vector<Result> results;
  for (const Workload* workload : workloads) {
    fmt::print(stderr, "[{:2}/{}] {:<18}", results.size() + 1, workloads.size(), workload->name);
    results.push_back(run_workload(plan, *workload, results));
    const Result& result = results.back();
    if (result.error.empty()) {
      fmt::print(stderr, " {}\n", format_summary(result));
    } else {
      fmt::print(stderr, "\n  failed: {}\n", result.error);
    }
  }
  return results;
}

}  // namespace haricot::bench
