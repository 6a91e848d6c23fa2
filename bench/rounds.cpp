#include "bench/rounds.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bench/format.hpp"

namespace haricot::bench {
namespace {

struct Side {
  Trial trial;
  Series Result::* series;
};

void run_round(const Side& side, Result& result) {
  try {
    (result.*side.series).runs.back().push_back(result.workload->run(side.trial));
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", side.trial.program, error.what()));
  }
}

// An earlier haricotd may lack what the other workloads need.
bool suits_earlier(const Workload& workload) {
  const auto is_among = [&](std::span<const Workload> group) {
    return std::ranges::count(group, workload.name, &Workload::name) != 0;
  };
  return is_among(comparison_workloads()) || is_among(pheanstalk_workloads()) ||
         is_among(count_workloads());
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
    case Contrast::counts:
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
  if (!plan.earlier.empty() && suits_earlier(workload)) {
    add(&Result::earlier, plan.earlier);
  }
  return sides;
}

void run_rounds(const Plan& plan, int run, Result& result) {
  const std::vector<Side> sides = choose_sides(plan, *result.workload, result.size);
  for (const Side& side : sides) {
    (result.*side.series).runs.emplace_back();
  }
  // Counts are slow to take, and hardly vary.
  const int rounds = result.workload->contrast == Contrast::counts ? 1 : plan.rounds;
  for (int round = 0; round < rounds; ++round) {
    // Taking turns to go first spreads the machine's drift over all sides.
    const auto first = static_cast<std::size_t>(run) + static_cast<std::size_t>(round);
    for (std::size_t turn = 0; turn < sides.size(); ++turn) {
      run_round(sides[(first + turn) % sides.size()], result);
    }
    fmt::print(stderr, ".");
  }
}

bool differ_only_in_figure(const Workload& one, const Workload& other) {
  return one.run == other.run && one.size == other.size && one.contrast == other.contrast;
}

// Adds a run to `result`, or shares the rounds of one that is `done` in this run.
void add_run(const Plan& plan, int run, std::span<const Result> done, Result& result) {
  const Workload* const workload = result.workload;
  for (const Result& other : done) {
    if (differ_only_in_figure(*other.workload, *workload)) {
      result = other;
      result.workload = workload;
      return;
    }
  }
  try {
    run_rounds(plan, run, result);
  } catch (const std::exception& error) {
    result = {.workload = workload, .size = result.size, .error = error.what()};
  }
}

// Of the runs so far.
void show_outcome(const Result& result) {
  if (!result.error.empty()) {
    fmt::print(stderr, "\n  failed: {}\n", result.error);
    return;
  }
  const Figure& figure = result.workload->figure;
  fmt::print(stderr, " {}: {} and {} ({})\n", figure.name,
             format_value(result.baseline.median(figure.field), figure.unit),
             format_value(result.subject.median(figure.field), figure.unit),
             format_ratio(result.ratio().median));
}

}  // namespace

Summary Result::ratio() const {
  return needs_beanstalkd(workload->contrast)
             ? times_better(subject, baseline)
             : ratio_by_run(subject, baseline, workload->figure.field);
}

Summary Result::times_better(const Series& side, const Series& base) const {
  const Figure& figure = workload->figure;
  return figure.more_is_better ? ratio_by_run(side, base, figure.field)
                               : ratio_by_run(base, side, figure.field);
}

std::vector<Result> run_plan(const Plan& plan, const std::vector<const Workload*>& workloads) {
  std::vector<Result> results;
  for (const Workload* workload : workloads) {
    const double size = std::max(1.0, std::round(static_cast<double>(workload->size) * plan.scale));
    results.push_back({.workload = workload, .size = static_cast<std::size_t>(size)});
  }
  for (int run = 0; run < plan.runs; ++run) {
    if (plan.runs > 1) {
      fmt::print(stderr, "Run {} of {}\n", run + 1, plan.runs);
    }
    for (std::size_t index = 0; index < results.size(); ++index) {
      Result& result = results[index];
      fmt::print(stderr, "[{:2}/{}] {:<{}}", index + 1, results.size(), result.workload->name,
                 name_width);
      if (result.error.empty()) {
        add_run(plan, run, {results.data(), index}, result);
      }
      show_outcome(result);
    }
  }
  return results;
}

}  // namespace haricot::bench
