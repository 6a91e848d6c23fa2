// Moves one session's bytes over its socket, plainly or through TLS.
#pragma once

#include <optional>

#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "server/engine/session.hpp"
#include "server/net/hangups.hpp"
#include "server/net/identity.hpp"
#include "server/net/unread_wait.hpp"

namespace haricot::server {

class Reactor;

/// It keeps itself alive until it is closed.
class Connection : public boost::intrusive_ref_counter<Connection, boost::thread_unsafe_counter>,
                   private Stream,
                   private Hangups::Watcher {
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

  /// Has `hung_up` called once the peer has closed. False if that cannot be arranged.
  bool watch_for_hangup();
  bool has_hung_up() const { return hangup_ == Hangup::seen; }
  void hung_up() override;

  Reactor& reactor_;
  /// Empty once closed.
  std::optional<Session> session_;

 private:
  enum class Hangup : std::uint8_t { unwatched, watched, seen };

  static Connection& start(Connection* fresh);

  std::string address() const final;

  /// For a session that waits for a job, and wants no more input.
  void await_hangup();

  std::unique_ptr<UnreadWait> unread_wait_;
  Hangup hangup_ = Hangup::unwatched;
};

}  // namespace haricot::server
