// The order of delivery. Tubes' heaps, workers' watches and the dispatcher all ask here which job
// goes first, and whether a tube may give one.
#pragma once

#include <array>

#include "storage/job.hpp"

namespace haricot::storage {

/// A place in the order of delivery: of a job, a lane or a tube. The smallest goes first.
struct Rank {
  Priority priority{};
  /// Between equal arrivals, which only weighted tubes have.
  std::uint32_t tie = 0;
  /// Among equal priorities: a job's id, or a turn.
  std::uint64_t arrival = 0;

  bool operator==(const Rank&) const = default;
  bool operator<(const Rank& other) const {
    if (priority != other.priority) {
      return priority < other.priority;
    }
    return arrival != other.arrival ? arrival < other.arrival : tie < other.tie;
  }
};

inline Rank rank_of(const Job& job) {
  return {.priority = job.priority(), .arrival = number(job.id())};
}

struct ByRank : JobPosition {
  static bool before(const Job& a, const Job& b) {
    return a.priority() != b.priority() ? a.priority() < b.priority() : a.id() < b.id();
  }
};

struct ByPlace : JobPosition {
  static bool before(const Job& a, const Job& b) { return a.place() < b.place(); }
};

/// How a tube is ranked among others. The two kinds are kept in orders of their own, and only the
/// best of each are held against each other.
enum class Ranking : std::uint8_t { by_age, by_weight };

template <class Item>
struct ForEachRanking : std::array<Item, 2> {
  Item& operator[](Ranking ranking) { return this->data()[static_cast<std::size_t>(ranking)]; }
};

/// The job that the tube would give a worker now. Null if it has none, or may give none.
Job* next_delivery(const Tube& tube);
/// Among the tubes of its ranking, while that job is its next.
Rank rank_of(const Tube& tube, const Job& next);

/// Why a tube or a lane that has ready jobs may give none.
enum class Hold : std::uint8_t { none, paused, max_reserved, rate, lane_max_reserved, ordered };

Hold hold_on(const Tube& tube);
/// Empty for `none`.
std::string_view name_of(Hold hold);

}  // namespace haricot::storage
