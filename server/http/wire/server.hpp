// Serves HTTP on the reactor's thread, and decides which connections get one of its slots.
//
// A connection without a slot is still heard for a moment, and answered if it is a health check. So
// neither a stalled disk nor slow clients can make a live server look dead.
#pragma once

#include "server/http/guard.hpp"
#include "server/http/wire/peer.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server::http {

class Server final : private HttpService {
 public:
  static constexpr std::size_t slots = 128;

  /// It takes the reactor's HTTP connections for as long as it exists.
  Server(Reactor& reactor, const Guard& guard);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
  ~Server();

  // For peers

  Reactor& reactor() const { return reactor_; }
  const Guard& guard() const { return guard_; }
  /// Gives the peer a slot, or lets it keep its own as the last to lose one. False if all are busy.
  bool seat(Peer& peer);

 private:
  using Peers = storage::List<Peer, &Peer::hook>;

  void accept(std::shared_ptr<Channel> channel) override;
  void wind_up() override;
  void close_idle() override;
  void close_all() override;
  bool has_connections() const override { return !seated_.empty() || !slotless_.empty(); }

  bool free_a_slot();

  Reactor& reactor_;
  const Guard& guard_;
  /// The one that has gone longest without a request comes first.
  Peers seated_;
  /// The oldest comes first.
  Peers slotless_;
};

}  // namespace haricot::server::http
