// Counts round-trip times in fixed memory, to within 2 percent, and keeps the worst one exactly.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "bench/sample.hpp"

namespace haricot::bench {

class Histogram {
 public:
  void add(std::chrono::nanoseconds time) {
    const auto nanoseconds = static_cast<std::uint64_t>(time.count());
    const auto shift = static_cast<std::uint64_t>(std::bit_width(nanoseconds / steps));
    ++counts_[shift * steps + (nanoseconds >> shift)];
    ++total_;
    worst_ = std::max(worst_, time);
  }

  Seconds worst() const { return worst_; }

  Seconds p99() const {
    std::uint64_t seen = 0;
    for (std::uint64_t bucket = 0; bucket < counts_.size(); ++bucket) {
      seen += counts_[bucket];
      if (seen * 100 >= total_ * 99) {
        const std::chrono::nanoseconds upper_edge((bucket % steps + 1) << (bucket / steps));
        return std::min(upper_edge, worst_);
      }
    }
    return worst_;
  }

 private:
  // A bucket is a time's seven leading bits and their place.
  static constexpr std::uint64_t steps = 128;

  std::array<std::uint32_t, 64 * steps> counts_{};
  std::uint64_t total_ = 0;
  std::chrono::nanoseconds worst_{0};
};

}  // namespace haricot::bench
