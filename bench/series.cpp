#include "bench/series.hpp"

#include <algorithm>
#include <cmath>

namespace haricot::bench {
namespace {

Summary summarise(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) {
    return {};
  }
  std::sort(values.begin(), values.end());
  return {.lowest = values.front(),
          .median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
          .highest = values.back()};
}

Summary summarise_rounds(const std::vector<Sample>& rounds, double Sample::* field) {
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), field);
  return summarise(std::move(values));
}

}  // namespace

double Series::median(double Sample::* field) const {
  std::vector<double> medians;
  medians.reserve(runs.size());
  for (const std::vector<Sample>& rounds : runs) {
    medians.push_back(summarise_rounds(rounds, field).median);
  }
  return summarise(std::move(medians)).median;
}

double Series::spread(double Sample::* field) const {
  if (runs.empty() || runs.front().size() < 2) {
    return unmeasured;
  }
  const Summary rounds = summarise_rounds(runs.front(), field);
  return (rounds.highest - rounds.lowest) / rounds.median;
}

Summary ratio_by_run(const Series& dividend, const Series& divisor, double Sample::* field) {
  std::vector<double> ratios;
  for (std::size_t run = 0; run < std::min(dividend.runs.size(), divisor.runs.size()); ++run) {
    const double over = summarise_rounds(dividend.runs[run], field).median;
    const double under = summarise_rounds(divisor.runs[run], field).median;
    if (over > 0 && under > 0) {
      ratios.push_back(over / under);
    }
  }
  return summarise(std::move(ratios));
}

}  // namespace haricot::bench
