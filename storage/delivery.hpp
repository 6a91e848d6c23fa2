// The order of delivery. Tubes' heaps, workers' watches and the dispatcher all ask here which job
// goes first, and whether a tube may give one.
#pragma once

#include "storage/job.hpp"

namespace haricot::storage {

/// A job's place in the order of delivery. The smallest goes first.
struct Rank {
  Priority priority{};
  /// Among equal priorities.
  std::uint64_t arrival = 0;

  bool operator==(const Rank&) const = default;
  bool operator<(const Rank& other) const {
    return priority != other.priority ? priority < other.priority : arrival < other.arrival;
  }
};

inline Rank rank_of(const Job& job) {
  return {job.priority(), number(job.id())};
}

struct ByRank : JobPosition {
  static bool before(const Job& a, const Job& b) { return rank_of(a) < rank_of(b); }
};

/// The job that the tube would give a worker now. Null if it has none, or may give none.
Job* next_delivery(const Tube& tube);

}  // namespace haricot::storage
