// The ready jobs of a tube or a lane. With many thousands of those, none is in the processor's
// cache when it is needed, so a put looks at no other job and a delivery fetches ahead for the next
// ones.
#pragma once

#include "storage/delivery.hpp"
#include "storage/heap.hpp"

namespace haricot::storage {

class ReadyJobs : public Heap<Job, ByRank> {
 public:
  /// False if the job is known to be newer than all that were here before it, and not the first.
  template <class By = ByRank>
  bool add(Job& job) {
    const bool goes_last =
        std::is_same_v<By, ByRank> && !empty() && job.id() > newest_ && job.priority() >= worst_;
    worst_ = empty() ? job.priority() : std::max(worst_, job.priority());
    newest_ = std::max(newest_, job.id());
    goes_last ? append(job) : push<By>(job);
    return !goes_last;
  }

  void swap(ReadyJobs& other) noexcept {
    Heap::swap(other);
    std::swap(newest_, other.newest_);
    std::swap(worst_, other.worst_);
  }

 private:
  using Heap::append;
  using Heap::push;

  /// No job here has a higher id, or a higher number as its priority.
  JobId newest_{};
  Priority worst_{};
};

/// For tubes or lanes in the order of their turns, from the next one on. Each step reads what the
/// step below it has fetched one delivery earlier.
void prefetch_turns(auto next, auto end) {
  constexpr std::size_t usual_job_size = 256;
  if (next == end || next->ready.empty()) {
    return;
  }
  prefetch(&next->ready.top(), usual_job_size);
  next->ready.prefetch_second_level();
  if (++next == end) {
    return;
  }
  next->ready.prefetch_first_level();
  if (++next == end) {
    return;
  }
  next->ready.prefetch_array();
  if (++next != end) {
    prefetch(&*next, sizeof *next);
  }
}

}  // namespace haricot::storage
