#include "storage/watch.hpp"

#include "storage/client.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

std::size_t Watchers::count_waiting() const {
  return static_cast<std::size_t>(std::count_if(all_.begin(), all_.end(), [](const Watch& watch) {
    return watch.client->waiting() && watch.place != Watch::Place::muted;
  }));
}

void Watchers::unrank_all() {
  while (!ranked_.empty()) {
    Watch& watch = ranked_.front();
    watch.client->watches->uncheck(watch);
  }
}

Found<Client> Watchers::seek_waiter() {
  if (parked_.empty()) {
    return nullptr;
  }
  Watch& watch = *parked_.begin();
  Client& client = *watch.client;
  if (!client.waiting()) {
    client.watches->uncheck(watch);
  } else if (watch.key.arrival == client.ticket) {
    return &client;
  } else {
    parked_.erase(parked_.begin());
    watch.key.arrival = client.ticket;
    parked_.insert(watch);
  }
  return std::nullopt;
}

std::vector<const Tube*> Watches::tubes(std::size_t most) const {
  std::vector<std::pair<std::uint32_t, const Tube*>> by_serial;
  most = std::min(most, size());
  by_serial.reserve(most);
  for (auto watch = by_tube_.begin(); by_serial.size() < most; ++watch) {
    by_serial.emplace_back(watch->serial, watch->tube);
  }
  std::sort(by_serial.begin(), by_serial.end());
  std::vector<const Tube*> ordered;
  ordered.reserve(most);
  for (const auto& entry : by_serial) {
    ordered.push_back(entry.second);
  }
  return ordered;
}

bool Watches::has_source(const Tube& tube) const {
  if (index_ && tube.watchers.muted_ == 0) {
    return index_->contains(&tube);
  }
  const auto watch = by_tube_.find(&tube);
  return watch != by_tube_.end() && watch->place != Watch::Place::muted;
}

void Watches::add_to_index(const Tube& tube) {
  if (!index_ && size() >= few_tubes) {
    auto index = std::make_unique<boost::unordered_flat_set<const Tube*>>();
    for (const Watch& watch : by_tube_) {
      index->insert(watch.tube);
    }
    index_ = std::move(index);
  }
  if (index_) {
    index_->insert(&tube);
  }
}

void Watches::add(Client& client, Tube& tube) {
  if (!contains(tube)) {
    std::unique_ptr<Watch> fresh(new Watch{.client = &client, .tube = &tube, .serial = serials_++});
    add_to_index(tube);
    Watch& watch = *fresh.release();
    by_tube_.insert(watch);
    unchecked_.push_back(watch);
    tube.watchers.all_.push_back(watch);
    ++tube.watchers.size_;
    review_right(watch);
    floor.deliveries_left = 0;
  }
}

void Watches::remove(Tube& tube) {
  if (const auto entry = by_tube_.find(&tube); entry != by_tube_.end()) {
    take_out(*entry);
    if (entry->place == Watch::Place::muted) {
      count_muted(*entry, -1U);
    }
    if (index_) {
      index_->erase(&tube);
    }
    by_tube_.erase_and_dispose(entry, std::default_delete<Watch>());
    --tube.watchers.size_;
    floor.deliveries_left = 0;
  }
}

bool Watches::review_rights() {
  bool has_changed = false;
  for (Watch& watch : by_tube_) {
    has_changed = review_right(watch) || has_changed;
  }
  return has_changed;
}

bool Watches::review_right(Watch& watch) {
  const bool is_muted = !watch.client->worker->may_work_on(watch.tube->name);
  if (is_muted == (watch.place == Watch::Place::muted)) {
    return false;
  }
  if (is_muted) {
    take_out(watch);
    watch.place = Watch::Place::muted;
  } else {
    uncheck(watch);
  }
  count_muted(watch, is_muted ? 1 : -1U);
  floor.deliveries_left = 0;
  return true;
}

void Watches::count_muted(Watch& watch, std::uint32_t step) {
  muted_ += step;
  watch.tube->watchers.muted_ += step;
}

Found<Job> Watches::seek_job(Ranking ranking, const Tube* except, Ticket ticket) {
  if (!unchecked_.empty()) {
    Watch& watch = unchecked_.front();
    if (Job* job = size() == 1 && except == nullptr ? next_delivery(*watch.tube) : nullptr) {
      return job;
    }
    file(watch, ticket);
    return std::nullopt;
  }
  WatchOrder& order = ranked_[ranking];
  auto watch = order.begin();
  if (watch != order.end() && watch->tube == except) {
    ++watch;
  }
  if (watch == order.end()) {
    return nullptr;
  }
  if (Job* job = next_delivery(*watch->tube);
      job != nullptr && watch->key == rank_of(*watch->tube, *job)) {
    return job;
  }
  file(*watch, ticket);
  return std::nullopt;
}

Tube& Watches::park_one(Ticket ticket) {
  WatchOrder& order = ranked_.front().empty() ? ranked_.back() : ranked_.front();
  Watch& watch = unchecked_.empty() ? *order.begin() : unchecked_.front();
  park(watch, ticket);
  return *watch.tube;
}

void Watches::unpark(const Tube& tube) {
  if (const auto watch = by_tube_.find(&tube);
      watch != by_tube_.end() && watch->place == Watch::Place::parked) {
    uncheck(*watch);
  }
}

void Watches::take_out(Watch& watch) {
  watch.list_hook.unlink();
  if (watch.place == Watch::Place::ranked || watch.place == Watch::Place::parked) {
    WatchOrder& order = watch.place == Watch::Place::ranked ? ranked_[watch.tube->ranking]
                                                            : watch.tube->watchers.parked_;
    order.erase(order.iterator_to(watch));
  }
}

void Watches::uncheck(Watch& watch) {
  take_out(watch);
  watch.place = Watch::Place::unchecked;
  unchecked_.push_back(watch);
}

// No ticket in the line is later than the next one, but a waiter's own may be earlier than some.
void Watches::park(Watch& watch, Ticket ticket) {
  take_out(watch);
  watch.place = Watch::Place::parked;
  watch.key = {.arrival = ticket};
  WatchOrder& line = watch.tube->watchers.parked_;
  line.insert(line.end(), watch);
}

void Watches::file(Watch& watch, Ticket ticket) {
  const Job* job = next_delivery(*watch.tube);
  if (job == nullptr) {
    return park(watch, ticket);
  }
  take_out(watch);
  watch.place = Watch::Place::ranked;
  watch.key = rank_of(*watch.tube, *job);
  WatchOrder& order = ranked_[watch.tube->ranking];
  // A tube that has had its turn mostly goes last.
  order.insert(order.end(), watch);
  watch.tube->watchers.ranked_.push_back(watch);
}

}  // namespace haricot::storage
