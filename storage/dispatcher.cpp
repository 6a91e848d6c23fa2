#include "storage/dispatcher.hpp"

namespace haricot::storage {

void Dispatcher::job_became_ready(const Job& job) {
  if (Tube& tube = job.tube(); &tube.ready.top() == &job) {
    rank_again(tube);
  }
}

void Dispatcher::rank_again(Tube& tube) {
  tube.watchers.unrank_all();
  offer(tube);
}

void Dispatcher::offer(Tube& tube) {
  const Job* job = next_delivery(tube);
  if (job == nullptr) {
    return;
  }
  ready_[tube.ranking].note(tube, *job);
  if (!waiters_.may_concern(tube)) {
    return;
  }
  tube.offer = rank_of(tube, *job);
  if (tube.offer_position == not_in_heap) {
    offers_[tube.ranking].push(tube);
  } else {
    offers_[tube.ranking].update(tube);
  }
}

// A tube at which the client is parked already has nothing to give, or is on offer.
void Dispatcher::offer_tubes_of(Client& client) {
  while (!client.watches->all_parked()) {
    offer(client.watches->park_one(waiters_.next_ticket()));
  }
}

void Dispatcher::withdraw(Tube& tube) {
  ready_[tube.ranking].remove(tube);
  take_off_offer(tube);
}

void Dispatcher::pass_over(Tube& tube) {
  take_off_offer(tube);
  if (!tube.passed_hook.is_linked()) {
    passed_over_.push_back(tube);
  }
}

void Dispatcher::offer_again(Tube& tube) {
  tube.passed_hook.unlink();
  offer(tube);
}

// A tube beyond the limit is found once the timers have cleared it.
void Dispatcher::look_at_passed_over(Client& client) {
  constexpr std::size_t most_looks = 64;
  auto tube = passed_over_.begin();
  for (std::size_t looks = 0; looks < most_looks && tube != passed_over_.end(); ++looks, ++tube) {
    client.watches->unpark(*tube);
  }
}

void Dispatcher::take_off_offer(Tube& tube) {
  if (tube.offer_position != not_in_heap) {
    offers_[tube.ranking].erase(tube);
  }
}

void Dispatcher::set_ranking(Tube& tube, Ranking ranking) {
  if (tube.ranking == ranking) {
    return;
  }
  if (tube.watchers.size() > 0) {
    tube.watchers.unrank_all();
    shares_.note_change();
  }
  withdraw(tube);
  tube.ranking = ranking;
  shares_.count_weighted(ranking == Ranking::by_weight ? 1 : -1);
}

// An urgent job that passes all that the other tubes have has won no turn. Counting one would lift
// the worker's floor over those tubes again and again, and so wipe out their weights.
bool Dispatcher::went_by_priority(Client& client, const Job& job) {
  if (job.priority() >= client.watches->floor.priority) {
    return false;
  }
  Job* by_age = best_job(client, Ranking::by_age, &job.tube());
  const Job* rival = shares_.first_of(by_age, best_job(client, Ranking::by_weight, &job.tube()));
  return rival != nullptr && rival->priority() != job.priority();
}

std::optional<Dispatcher::Match> Dispatcher::next_match() {
  const std::optional<Match> by_age = next_match(Ranking::by_age);
  const std::optional<Match> by_weight = next_match(Ranking::by_weight);
  const bool goes_by_weight =
      by_weight && (!by_age || shares_.first_of(&by_age->job, &by_weight->job) == &by_weight->job);
  return goes_by_weight ? by_weight : by_age;
}

std::optional<Dispatcher::Match> Dispatcher::next_match(Ranking ranking) {
  for (Heap<Tube, ByOffer>& offers = offers_[ranking]; !offers.empty();) {
    Tube& tube = offers.top();
    Job* job = next_delivery(tube);
    Client* client = job != nullptr ? waiters_.longest_waiting(tube) : nullptr;
    if (client == nullptr) {
      offers.erase(tube);
    } else if (tube.offer == rank_of(tube, *job)) {
      return Match{*client, *job};
    } else {
      offer(tube);
    }
  }
  return std::nullopt;
}

}  // namespace haricot::storage
