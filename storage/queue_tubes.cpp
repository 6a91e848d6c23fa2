// The life of tubes, and of the clients that keep them alive.
#include "storage/queue.hpp"

namespace haricot::storage {

Tube* Queue::find_tube(std::string_view name) const {
  if (recent_tube_ == nullptr || recent_tube_->name != name) {
    const auto found = tubes_.find(name);
    recent_tube_ = found != tubes_.end() ? found->second.get() : nullptr;
  }
  return recent_tube_;
}

Job* Queue::find_keyed(std::string_view tube, std::string_view key) const {
  const Tube* found = find_tube(tube);
  return found != nullptr && found->keys.contains(key) ? found->keys.at(key) : nullptr;
}

Queue::TubeLease Queue::lease(std::string_view name) {
  Tube* tube = find_tube(name);
  if (tube == nullptr) {
    tube_timers_.reserve(tubes_.size() + 1);
    offers_.reserve(tubes_.size() + 1);
    auto fresh = std::make_unique<Tube>();
    fresh->name = name;
    tube = fresh.get();
    tubes_.emplace(tube->name, std::move(fresh));
    tubes_in_order_.push_back(*tube);
  }
  return {tube, TubeReaper{this}};
}

void Queue::drop_if_idle(Tube& tube) {
  if (tube.idle() && &tube != default_tube_) {
    if (tube.offer_position != not_in_heap) {
      offers_.erase(tube);
    }
    recent_tube_ = nullptr;
    tubes_.erase(tubes_.find(tube.name));
  }
}

Client& Queue::connect(Worker& worker) {
  client_timers_.reserve(client_count_ + 1);
  auto client = std::make_unique<Client>();
  client->watches.add(*client, *default_tube_);
  client->worker = &worker;
  client->used = default_tube_;
  ++default_tube_->users;
  ++client_count_;
  ++watches_;
  clients_.push_back(*client);
  return *client.release();
}

void Queue::disconnect(Client& client) noexcept {
  stop_waiting(client);
  watches_ -= client.watches.size();
  while (client.watches.size() > 0) {
    Tube& tube = client.watches.any();
    client.watches.remove(tube);
    drop_if_idle(tube);
  }
  --client.used->users;
  drop_if_idle(*std::exchange(client.used, nullptr));
  client.worker = nullptr;
  schedule(client);
  if (client.held.empty()) {
    expire(client);
  }
}

void Queue::use(Client& client, std::string_view name) {
  const TubeLease tube = lease(name);
  ++tube->users;
  --client.used->users;
  drop_if_idle(*std::exchange(client.used, tube.get()));
}

void Queue::watch(Client& client, std::string_view name) {
  const std::size_t before = client.watches.size();
  client.watches.add(client, *lease(name));
  watches_ += client.watches.size() - before;
}

bool Queue::ignore(Client& client, std::string_view name) {
  Tube* tube = find_tube(name);
  if (tube == nullptr || !client.watches.contains(*tube)) {
    return true;
  }
  if (client.watches.size() == 1) {
    return false;
  }
  client.watches.remove(*tube);
  --watches_;
  drop_if_idle(*tube);
  return true;
}

Verdict Queue::configure(std::string_view name, const TubeSettings& settings) {
  const TubeLease tube = lease(name);
  if (settings == tube->settings) {
    return Verdict::done;
  }
  if (tube->settings.empty() && configured_tubes_ >= max_configured_tubes) {
    return Verdict::over_limit;
  }
  return store(*tube, {tube->name, settings, tube->pause});
}

Verdict Queue::pause(Tube& tube, Seconds length) {
  const TubeLease keep(&tube, TubeReaper{this});
  const Verdict verdict = store(tube, {tube.name, tube.settings, {length, now_ + length}});
  tube.totals.pauses += verdict == Verdict::done ? 1 : 0;
  return verdict;
}

Verdict Queue::store(Tube& tube, TubeImage image) {
  if (const Admission admission = journal_->admit(image); admission != Admission::granted) {
    return admission == Admission::later ? Verdict::later : Verdict::no_room;
  }
  journal_->tube_changed(image);
  apply(tube, std::move(image));
  dispatch();
  return Verdict::done;
}

void Queue::apply(Tube& tube, TubeImage image) {
  configured_tubes_ -= tube.settings.empty() ? 0 : 1;
  configured_tubes_ += image.settings.empty() ? 0 : 1;
  tube.settings = std::move(image.settings);
  tube.pause = image.pause;
  schedule(tube);
  offer(tube);
}

}  // namespace haricot::storage
