#include "storage/ready_tubes.hpp"

#include <utility>

namespace haricot::storage {
namespace {

/// The search that found a worker's last job goes alone for so many steps: enough for one or two
/// tubes.
constexpr int head_start = 3;

}  // namespace

void ReadyTubes::place(Tube& tube, const Job& job) {
  remove(tube);
  tube.ready_rank = rank_of(tube, job);
  order_.insert(tube);
}

void ReadyTubes::remove(Tube& tube) {
  if (std::exchange(tube.ready_rank, std::nullopt)) {
    order_.erase(order_.iterator_to(tube));
  }
}

Found<Job> ReadyTubes::seek(const Watches& watches, const Tube* except, Tube*& passed) {
  const auto next = passed != nullptr ? std::next(order_.iterator_to(*passed)) : order_.begin();
  if (next == order_.end()) {
    return nullptr;
  }
  Tube& tube = *next;
  Job* job = next_delivery(tube);
  if (job == nullptr) {
    remove(tube);
  } else if (tube.ready_rank != rank_of(tube, *job)) {
    place(tube, *job);
  } else if (&tube != except && watches.has_source(tube)) {
    prefetch_turns(std::next(next), order_.end());
    return job;
  } else {
    passed = &tube;
  }
  return std::nullopt;
}

// Two searches take turns. The worker's own order is quick unless many other workers take jobs from
// the same many tubes, which leaves it stale. The order of all tubes is quick just then.
Job* ReadyTubes::best_job(Watches& watches, Ranking ranking, const Tube* except, Ticket ticket) {
  Tube* passed = nullptr;
  bool& is_served_here = watches.is_served_by_shared_order[ranking];
  for (int step = 0;; ++step) {
    const bool is_others_turn = step >= head_start && (step - head_start) % 2 == 0;
    const bool looks_here = is_served_here != is_others_turn;
    const Found<Job> found =
        looks_here ? seek(watches, except, passed) : watches.seek_job(ranking, except, ticket);
    if (found) {
      is_served_here = looks_here && *found != nullptr;
      return *found;
    }
  }
}

}  // namespace haricot::storage
