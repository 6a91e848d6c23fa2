// Counts durations in fixed buckets. Adding one takes a table look-up and one comparison, since it
// is done twice for every job.
#pragma once

#include <array>
#include <bit>

#include "storage/time.hpp"

namespace haricot::storage {

class Histogram {
 public:
  /// The longest duration of each bucket. Each is at least twice the one before, so at most one
  /// lies between two powers of two.
  static constexpr auto bounds = [] {
    using namespace std::chrono_literals;
    return std::to_array<Duration>(
        {100us, 250us, 500us,  1ms, 2500us, 5ms, 10ms, 25ms, 50ms,  100ms, 250ms,
         500ms, 1s,    2500ms, 5s,  10s,    30s, 1min, 5min, 15min, 1h,    Duration::max()});
  }();

  /// A negative time, which a wall clock set back between two runs can make, counts as none.
  void add(Duration time) {
    time = time < Duration(0) ? Duration(0) : time;
    const auto width = std::bit_width(static_cast<std::uint64_t>(time.count()));
    const std::size_t first = first_bucket[static_cast<std::size_t>(width)];
    ++counts_[first + (time > bounds[first] ? 1 : 0)];
    nanoseconds_ += static_cast<double>(time.count());
  }

  std::uint64_t in_bucket(std::size_t index) const { return counts_[index]; }
  double total_seconds() const { return nanoseconds_ / 1e9; }

  /// To go on from another process's counts. One past the last bucket goes in the last.
  void add_to_bucket(std::size_t index, std::uint64_t count) {
    counts_[std::min(index, counts_.size() - 1)] += count;
  }
  void add_to_total(double seconds) { nanoseconds_ += seconds * 1e9; }

 private:
  /// By a duration's width in bits: the bucket of the shortest duration of that width.
  static constexpr auto first_bucket = [] {
    std::array<std::uint8_t, 64> table{};
    for (std::size_t width = 1; width < table.size(); ++width) {
      while (bounds[table[width]] < Duration(std::int64_t{1} << (width - 1))) {
        ++table[width];
      }
    }
    return table;
  }();

  std::array<std::uint64_t, bounds.size()> counts_{};
  /// An integer would overflow after a billion waits of ten seconds.
  double nanoseconds_ = 0;
};

}  // namespace haricot::storage
