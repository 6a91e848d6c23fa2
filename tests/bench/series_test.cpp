#include "bench/series.hpp"

#include <cmath>

#include <gtest/gtest.h>

namespace haricot::bench {
namespace {

constexpr auto elapsed = &Sample::elapsed;

Series series_of(const std::vector<std::vector<double>>& runs) {
  Series series;
  for (const std::vector<double>& rounds : runs) {
    series.runs.emplace_back();
    for (const double value : rounds) {
      series.runs.back().push_back({.elapsed = value});
    }
  }
  return series;
}

TEST(Series, TakesTheMedianOfEachRunsMedian) {
  // The median of all nine rounds would be 4.
  EXPECT_EQ(series_of({{90, 1, 2}, {50, 70, 60}, {3, 4, 0}}).median(elapsed), 3);
}

TEST(Series, TakesTheMiddleOfAnEvenCount) {
  EXPECT_EQ(series_of({{1}, {100}, {2}, {4}}).median(elapsed), 3);
}

TEST(Series, LeavesOutWhatWasNotMeasured) {
  EXPECT_EQ(series_of({{unmeasured, 5, unmeasured}}).median(elapsed), 5);
  EXPECT_TRUE(std::isnan(Series().median(elapsed)));
}

TEST(Series, HasASpreadOnlyWithSeveralRounds) {
  EXPECT_EQ(series_of({{12, 7, 10}}).spread(elapsed), 0.5);
  EXPECT_TRUE(std::isnan(series_of({{10}}).spread(elapsed)));
}

TEST(Series, PairsTheSidesOfEachRunForARatio) {
  // The ratio of the two medians would be 6.
  const Summary ratios =
      ratio_by_run(series_of({{80}, {12}, {6}}), series_of({{10}, {1}, {2}}), elapsed);
  EXPECT_EQ(ratios.lowest, 3);
  EXPECT_EQ(ratios.median, 8);
  EXPECT_EQ(ratios.highest, 12);
}

TEST(Series, HasNoRatioToZeroOrToAMissingSide) {
  EXPECT_TRUE(std::isnan(ratio_by_run(series_of({{1}}), series_of({{0}}), elapsed).median));
  EXPECT_TRUE(std::isnan(ratio_by_run(series_of({{1}}), Series(), elapsed).median));
}

}  // namespace
}  // namespace haricot::bench
