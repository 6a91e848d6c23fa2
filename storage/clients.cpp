#include "storage/clients.hpp"

namespace haricot::storage {

Clients::~Clients() {
  all_.clear_and_dispose([this](Client* client) {
    if (client->waiting()) {
      waiters_.remove(*client);
    }
    while (client->watches && client->watches->size() > 0) {
      client->watches->remove(client->watches->any());
    }
    delete client;
  });
}

Client& Clients::connect(Worker& worker, std::optional<ClientId> id) {
  timers_.make_room_for(count_ + 1);
  auto client = std::make_unique<Client>();
  client->id = id.value_or(ClientId{number(highest_id_) + 1});
  client->worker = &worker;
  client->used = &tubes_.default_tube();
  note_id(client->id);
  ++client->used->users;
  tubes_.default_tube().watchers.count_in();
  ++count_;
  ++watches_;
  all_.push_back(*client);
  return *client.release();
}

void Clients::disconnect(Client& client, TimePoint now) noexcept {
  stop_waiting(client);
  stop_watching(client);
  --client.used->users;
  tubes_.drop_if_idle(*std::exchange(client.used, nullptr));
  client.worker = nullptr;
  if (client.held.empty()) {
    destroy(client);
  } else {
    timers_.set(client, std::min(client.due, now));
  }
}

void Clients::destroy(Client& client) {
  timers_.set(client, never);
  --count_;
  delete &client;
}

void Clients::use(Client& client, std::string_view tube) {
  const Tubes::Lease used = tubes_.lease(tube);
  ++used->users;
  --client.used->users;
  tubes_.drop_if_idle(*std::exchange(client.used, used.get()));
}

void Clients::begin_watching(Client& client) {
  if (!client.watches) {
    auto watches = std::make_unique<Watches>();
    watches->add(client, tubes_.default_tube());
    tubes_.default_tube().watchers.count_out();
    client.watches = std::move(watches);
  }
}

void Clients::stop_watching(Client& client) {
  const std::unique_ptr<Watches> watches = std::move(client.watches);
  if (!watches) {
    --watches_;
    tubes_.default_tube().watchers.count_out();
    return;
  }
  watches_ -= watches->size();
  while (watches->size() > 0) {
    Tube& tube = watches->any();
    watches->remove(tube);
    tubes_.drop_if_idle(tube);
  }
}

void Clients::watch(Client& client, std::string_view tube) {
  begin_watching(client);
  const std::size_t before = client.watches->size();
  client.watches->add(client, *tubes_.lease(tube));
  watches_ += client.watches->size() - before;
}

bool Clients::ignore(Client& client, std::string_view tube) {
  begin_watching(client);
  Tube* watched = tubes_.find(tube);
  if (watched == nullptr || !client.watches->contains(*watched)) {
    return true;
  }
  if (client.watches->size() == 1) {
    return false;
  }
  client.watches->remove(*watched);
  --watches_;
  tubes_.drop_if_idle(*watched);
  return true;
}

void Clients::hold(Client& client, Job& job) {
  client.held.push(job);
  schedule(client);
}

void Clients::let_go(Client& client, Job& job) {
  client.awaited = client.awaited != &job ? client.awaited : nullptr;
  client.held.erase(job);
  client.held.shrink_toward(client.held.size() + 1);
  schedule(client);
}

void Clients::deadline_changed(Client& client, Job& job) {
  client.held.update(job);
  schedule(client);
}

void Clients::wait(Client& client, TimePoint until) {
  waiters_.add(client);
  client.wait_until = until;
  schedule(client);
}

void Clients::stop_waiting(Client& client) {
  if (client.waiting()) {
    waiters_.remove(client);
    schedule(client);
  }
}

void Clients::schedule(Client& client) {
  if (client.worker == nullptr) {
    return;
  }
  TimePoint due = client.waiting() ? client.wait_until : never;
  if (!client.held.empty()) {
    due = std::min(due, client.held.top().at() - (client.waiting() ? safety_margin : Seconds(0)));
  }
  timers_.set(client, due);
}

}  // namespace haricot::storage
