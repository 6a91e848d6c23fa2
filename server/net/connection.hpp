// Moves one session's bytes over its socket, plainly or through TLS.
#pragma once

#include <optional>

#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "server/engine/session.hpp"
#include "server/net/identity.hpp"
#include "server/net/unread_wait.hpp"

namespace haricot::server {

class Reactor;

/// It keeps itself alive until it is closed.
class Connection : public boost::intrusive_ref_counter<Connection, boost::thread_unsafe_counter>,
                   private Stream {
 public:
  static Connection& open(Reactor& reactor, PeerSocket socket);
  /// The handshake is done.
  static Connection& open(Reactor& reactor, std::shared_ptr<Channel> channel);
  /// From another process. It neither reads nor writes before the next turn.
  static Connection& adopt(Reactor& reactor, PeerSocket socket, SessionImage image);

  virtual ~Connection() = default;

  void wind_up() { session_->wind_up(); }
  void close();

  Session& session() { return *session_; }
  /// The state of TLS cannot be handed over.
  virtual bool is_plain() const { return false; }
  virtual PeerSocket& socket() = 0;
  virtual Identity identity() { return identity_of(socket()); }

  storage::ListHook hook;

 protected:
  explicit Connection(Reactor& reactor);
  Connection(Reactor& reactor, SessionImage image);

  /// Sends what the session has. False if the socket has failed.
  virtual bool send() = 0;
  /// Arranges for the next input to reach the session.
  virtual void await_input() = 0;
  virtual void close_socket() = 0;
  virtual const PeerSocket& socket() const = 0;

  void receive(std::string_view bytes);
  void resume() final;
  std::size_t unread() const override;

  Reactor& reactor_;
  /// Empty once closed.
  std::optional<Session> session_;

 private:
  static Connection& start(Connection* fresh);

  std::string address() const final;

  /// For a session that waits for a job, and wants no more input.
  void await_hangup();
  void hung_up();

  std::unique_ptr<UnreadWait> unread_wait_;
};

}  // namespace haricot::server
