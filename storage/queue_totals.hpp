// Events since the start. A copy of a queue does not count them.
#pragma once

#include "storage/histogram.hpp"

namespace haricot::storage {

struct QueueTotals {
  std::uint64_t puts = 0;
  std::uint64_t deletes = 0;
  std::uint64_t failures = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t exhausted = 0;
  std::uint64_t lost_bodies = 0;
  std::uint64_t expired = 0;
  std::uint64_t discarded = 0;
  std::uint64_t duplicates = 0;
  /// From ready to reserved, and from reserved to whatever came next.
  Histogram wait_times;
  Histogram run_times;
};

}  // namespace haricot::storage
