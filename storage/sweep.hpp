// Kicks or deletes many jobs of a tube, a slice at a time, so that other clients get their turns.
#pragma once

#include <string>
#include <vector>

#include "storage/listing.hpp"
#include "storage/mark.hpp"

namespace haricot::storage {

/// It acts on the jobs that were in its states at a mark, and have stayed in them. It keeps no
/// pointer into the queue between slices.
class Sweep {
 public:
  enum class Action : std::uint8_t { kick, flush };

  struct Plan {
    Action action;
    std::string tube;
    /// Taken in this order. Never `reserved`.
    std::vector<JobState> states;
    std::uint64_t limit = UINT64_MAX;
    /// Counted up to the mark: from its burial for a buried job, else from its put.
    std::optional<Millis> older_than;
  };

  /// With a `count`, it goes on from another that had got so far.
  Sweep(Plan plan, const Mark& mark, std::uint64_t count = 0)
      : plan_(std::move(plan)), mark_(mark), count_(count) {}
  /// Its mark is the present moment.
  Sweep(Plan plan, const Queue& queue) : Sweep(std::move(plan), Mark::of(queue)) {}

  /// Works on about `steps` jobs, or until the journal has no room. True when all is done.
  bool run(Queue& queue, std::size_t steps);

  bool has_room(const Queue& queue) const {
    return queue.has_room(plan_.action == Action::flush ? Step::removal : Step::other);
  }
  const Plan& plan() const { return plan_; }
  const Mark& mark() const { return mark_; }
  Action action() const { return plan_.action; }
  std::uint64_t count() const { return count_; }

 private:
  bool is_due(const Job& job) const;
  bool has_work(const Queue& queue) const { return count_ < plan_.limit && has_room(queue); }
  void act(Queue& queue, Job& job);

  /// True when the state is done with.
  bool run_state(Queue& queue, JobState state, std::size_t steps);

  Plan plan_;
  Mark mark_;

  std::size_t states_done_ = 0;
  /// Jobs are taken from the front of their line until one there must stay. From then on, this
  /// pages through the rest.
  std::optional<Cursor> cursor_;
  std::uint64_t count_;
};

}  // namespace haricot::storage
