// The ids that a listing has seen. A job can come up again in a later state or, if it is kicked and
// buried, in the same one.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "haricot/values.hpp"

namespace haricot::command {

/// A set of ids in about 14 bytes each, where a `std::set` alone would take 48. Most ids are in a
/// sorted array, into which the recent ones are merged from time to time.
class IdSet {
 public:
  /// False if it was there already.
  bool insert(JobId id) {
    if (std::ranges::binary_search(sorted_, id) || !recent_.insert(id).second) {
      return false;
    }
    if (recent_.size() > sorted_.size() / sorted_per_recent) {
      const auto added = sorted_.insert(sorted_.end(), recent_.begin(), recent_.end());
      std::ranges::inplace_merge(sorted_, added);
      recent_.clear();
    }
    return true;
  }

 private:
  /// A higher ratio saves memory, and costs more merges.
  static constexpr std::size_t sorted_per_recent = 8;

  std::vector<JobId> sorted_;
  std::set<JobId> recent_;
};

}  // namespace haricot::command
