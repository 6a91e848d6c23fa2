// Shares deliveries among tubes by their weights, by stride scheduling. Each tube has a turn on a
// scale that the whole server shares. The lowest goes first, and a delivery moves it on by the
// inverse of the tube's weight. All tubes without a weight have one turn together.
//
// A tube that has had nothing to give is behind the others, and must not catch up at their cost. So
// a turn moves on from no less than a floor. One floor for the server would follow its busiest
// workers, and wipe out the weights among the tubes of all others. So each worker has its own.
#pragma once

#include "storage/delivery.hpp"

namespace haricot::storage {

class Watches;

struct Turn {
  std::uint64_t last = 0;
  std::uint64_t next = 0;
  /// Of dividing by the weight. It is carried over, so that no share is rounded.
  std::uint32_t remainder = 0;
  /// What `next` was worked out by. 0 before its first.
  std::uint32_t weight = 0;

  /// A new weight applies at once, also to the turn that the tube is waiting for.
  void weigh(std::uint32_t new_weight);
};

/// A worker's part in it.
struct Floor {
  /// The last turn that it has served, or has seen its tubes at.
  std::uint64_t turn = 0;
  /// Of the last job that took a turn. A new worker cannot tell which jobs are urgent.
  Priority priority{UINT32_MAX};
  /// When either has run out, it looks over its tubes again.
  std::uint32_t deliveries_left = 0;
  std::uint32_t epoch = 0;
  bool has_weighted_tubes = false;
};

class Shares {
 public:
  /// For a tube that has come to have a weight, or has lost it or gone.
  void count_weighted(int step) { weighted_ += step; }
  /// For a tube that has done so while it may be watched.
  void note_change() { ++epoch_; }
  bool are_in_use() const { return weighted_ > 0; }

  /// Of the best job of each ranking. Either may be null.
  Job* first_of(Job* by_age, Job* by_weight) const;
  /// The worker has got this job by a `reserve`.
  void take_turn(Watches& watches, const Job& job);

 private:
  Turn& turn_of(Tube& tube);
  void look_over(Watches& watches);

  Turn unweighted_;
  std::int64_t weighted_ = 0;
  std::uint32_t epoch_ = 0;
};

}  // namespace haricot::storage
