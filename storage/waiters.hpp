// The clients that wait for a job, in the order that they began. It finds the one that has waited
// longest for a tube.
#pragma once

#include "storage/client.hpp"

namespace haricot::storage {

class Waiters {
 public:
  /// The ticket that the next wait will have.
  Ticket next_ticket() const { return next_ticket_; }
  std::size_t size() const { return line_.size(); }

  /// It gives the client its ticket. None of the client's tubes may have a job to give.
  void add(Client& client);
  void remove(Client& client);

  /// If not, nobody waits for this tube or is parked at it.
  bool may_concern(const Tube& tube) const;

  /// To be called while the tube has a job to give. Null means that nobody is parked there any
  /// more.
  Client* longest_waiting(Tube& tube);

 private:
  struct TicketOf {
    using type = Ticket;
    type operator()(const Client& client) const { return client.ticket; }
  };

  /// A step of the search in the tube's own line.
  Found<Client> seek_at(Tube& tube);

  boost::intrusive::set<Client,
                        boost::intrusive::member_hook<Client, SetHook, &Client::waiter_hook>,
                        boost::intrusive::key_of_value<TicketOf>>
      line_;
  /// Those that have yet to get into the line of each tube that they watch.
  List<Client, &Client::unparked_hook> unparked_;
  Ticket next_ticket_ = 1;
};

}  // namespace haricot::storage
