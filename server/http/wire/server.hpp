// Serves HTTP on the reactor's thread: it reads requests within their limits, passes them to the
// routes, and writes the responses a slice at a time.
#pragma once

#include <list>

#include "server/http/guard.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server::http {

class Server {
 public:
  /// It takes the reactor's HTTP connections for as long as it exists.
  Server(Reactor& reactor, const Guard& guard);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer cannot fail.
  ~Server();

 private:
  class Peer;

  void accept(std::shared_ptr<Channel> channel);

  Reactor& reactor_;
  const Guard& guard_;
  /// The one that has gone longest without a request comes first.
  std::list<std::shared_ptr<Peer>> peers_;
};

}  // namespace haricot::server::http
