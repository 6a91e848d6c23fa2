// Moves one session's bytes over its socket, plainly or through TLS.
#pragma once

#include <optional>

#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "server/engine/session.hpp"
#include "server/net/channel.hpp"
#include "server/net/hangups.hpp"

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

  virtual ~Connection() = default;

  void wind_up() { session_->wind_up(); }
  void close();

  storage::ListHook hook;

 protected:
  explicit Connection(Reactor& reactor);

  /// Sends what the session has. False if the socket has failed.
  virtual bool send() = 0;
  /// Arranges for the next input to reach the session.
  virtual void await_input() = 0;
  virtual void close_socket() = 0;
  virtual PeerSocket& socket() = 0;
  virtual const PeerSocket& socket() const = 0;

  void receive(std::string_view bytes);
  void resume() final;
  std::size_t unread() const override;

  Reactor& reactor_;
  /// Empty once closed.
  std::optional<Session> session_;

 private:
  enum class Hangup : std::uint8_t { unwatched, watched, seen };

  /// A close can hide behind input that even the kernel has no room for, and then shows only when
  /// a reply is answered with a reset. So a client that waited while it was not read from may have
  /// been dealt jobs that it never got.
  struct Doubt {
    storage::TimePoint since = storage::never;
    /// The bytes written before the wait ended. If more are acknowledged, the client was there.
    std::uint64_t written = 0;
  };

  static Connection& start(Connection* fresh);

  std::string address() const final;

  /// For a session that waits for a job, and wants no more input.
  void await_hangup();
  void hung_up() final;
  void begin_doubt();
  void settle_doubt();

  Hangup hangup_ = Hangup::unwatched;
  /// Of the present wait.
  storage::TimePoint unread_since_ = storage::never;
  Doubt doubt_;
};

}  // namespace haricot::server
