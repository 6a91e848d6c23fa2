#include "storage/waiters.hpp"

#include "storage/tube.hpp"

namespace haricot::storage {

void Waiters::add(Client& client) {
  client.ticket = next_ticket_++;
  line_.push_back(client);
  if (!client.watches->all_parked()) {
    unparked_.push_back(client);
  }
}

void Waiters::remove(Client& client) {
  line_.erase(line_.iterator_to(client));
  client.unparked_hook.unlink();
  client.ticket = 0;
}

bool Waiters::may_concern(const Tube& tube) const {
  return tube.watchers.any_parked() || (!unparked_.empty() && tube.watchers.size() > 0);
}

Found<Client> Waiters::seek_at(Tube& tube) {
  if (unparked_.empty()) {
    return tube.watchers.seek_waiter();
  }
  Client& client = unparked_.front();
  client.watches->park_one(client.ticket);
  if (client.watches->all_parked()) {
    unparked_.pop_front();
  }
  return std::nullopt;
}

// Two searches take turns. The tube's own line is quick unless its watchers also take jobs from
// many other tubes, which leaves their places stale. The line of all waiters is quick just then.
Client* Waiters::longest_waiting(Tube& tube) {
  Found<Client> found = seek_at(tube);
  auto waiter = found ? line_.end() : line_.lower_bound(tube.first_ticket);
  for (; !found && waiter != line_.end(); ++waiter) {
    tube.first_ticket = waiter->ticket;
    found = waiter->watches->has_source(tube) ? &*waiter : seek_at(tube);
  }
  if (found) {
    return *found;
  }
  // No waiter watches it. Those who are parked here must look at it in their next reserve.
  tube.first_ticket = next_ticket_;
  while (!tube.watchers.seek_waiter()) {
  }
  return nullptr;
}

}  // namespace haricot::storage
