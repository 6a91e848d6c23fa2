#include "storage/dispatcher.hpp"

namespace haricot::storage {

void Dispatcher::job_became_ready(const Job& job) {
  Tube& tube = job.tube();
  if (&tube.ready.top() == &job) {
    tube.watchers.unrank_all();
    offer(tube);
  }
}

void Dispatcher::offer(Tube& tube) {
  const Job* job = next_delivery(tube);
  if (job == nullptr) {
    return;
  }
  ready_.note(tube, *job);
  if (!waiters_.may_concern(tube)) {
    return;
  }
  tube.offer = rank_of(*job);
  if (tube.offer_position == not_in_heap) {
    offers_.push(tube);
  } else {
    offers_.update(tube);
  }
}

// A tube at which the client is parked already has nothing to give, or is on offer.
void Dispatcher::offer_tubes_of(Client& client) {
  while (!client.watches->all_parked()) {
    offer(client.watches->park_one(waiters_.next_ticket()));
  }
}

void Dispatcher::withdraw(Tube& tube) {
  ready_.remove(tube);
  if (tube.offer_position != not_in_heap) {
    offers_.erase(tube);
  }
}

std::optional<Dispatcher::Match> Dispatcher::next_match() {
  while (!offers_.empty()) {
    Tube& tube = offers_.top();
    Job* job = next_delivery(tube);
    Client* client = job != nullptr ? waiters_.longest_waiting(tube) : nullptr;
    if (client == nullptr) {
      offers_.erase(tube);
    } else if (tube.offer == rank_of(*job)) {
      return Match{*client, *job};
    } else {
      offer(tube);
    }
  }
  return std::nullopt;
}

}  // namespace haricot::storage
