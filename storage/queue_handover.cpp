// The part of `Queue` that lets a copy go on where the live queue has stopped.
#include "storage/queue.hpp"

namespace haricot::storage {

// A client always watches some tube, so the first is added before any is dropped.
void Queue::watch_only(Client& client, std::span<const std::string_view> tubes) {
  watch(client, tubes.front());
  for (const Tube* tube : client.watches->tubes()) {
    if (tube->name != tubes.front()) {
      ignore(client, tube->name);
    }
  }
  for (const std::string_view tube : tubes) {
    watch(client, tube);
  }
}

// A tube can have a job for a waiter, if the journal had no room for the reservation.
void Queue::resume_wait(Client& client, TimePoint until) {
  wait(client, until);
  for (const Tube* tube : client.watches->tubes()) {
    state_.dispatcher.offer(*state_.tubes.find(tube->name));
  }
}

std::vector<TubeCounts> Queue::tube_counts() const {
  std::vector<TubeCounts> counts = tubes().with_recent().counts();
  for (const Tube& tube : tubes().in_order()) {
    counts.push_back(
        {tube.name, tube.totals, tube.inherited, false, unstored_.contains(tube.name)});
  }
  // Patterns, and tubes that have gone with their settings while the journal still has those.
  for (const std::string& name : unstored_) {
    if (find_tube(name) == nullptr) {
      counts.push_back({.name = name, .has_unstored_settings = true});
    }
  }
  return counts;
}

void Queue::inherit(const TubeCounts& counts) {
  state_.tubes.inherit(counts);
  if (counts.has_unstored_settings) {
    unstored_.insert(counts.name);
  }
}

}  // namespace haricot::storage
