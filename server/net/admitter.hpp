// Decides which accepted sockets are let in, sees them through the TLS handshake, and hands them to
// the reactor.
#pragma once

#include "server/commands/context.hpp"
#include "server/net/keepalive.hpp"
#include "server/net/tls.hpp"

namespace haricot::server {

class Reactor;

class Admitter {
 public:
  /// It sees what a reload puts in `tls`.
  Admitter(asio::io_context& io, Reactor& reactor, const Options& options,
           const std::optional<Tls>& tls);

  void admit(Socket socket, const Endpoint& peer, ListenerKind kind);
  /// For a connection that another process has let in.
  PeerSocket adopt(Socket socket, bool is_tcp);
  bool has_handshakes() const { return handshakes_ > 0; }

 private:
  /// False if it is refused.
  bool lets_in(Socket& socket, const Endpoint& peer, ListenerKind kind);
  void greet(PeerSocket socket, const Endpoint& peer, Service service);
  void greeted(const Endpoint& peer, Service service, const ErrorCode& error,
               const std::shared_ptr<Channel>& channel);
  void refuse(Warning kind, std::string_view reason);
  Context& context() const;

  Reactor& reactor_;
  const Options& options_;
  const std::optional<Tls>& tls_;
  Keepalive keepalive_;
  std::size_t handshakes_ = 0;
};

}  // namespace haricot::server
