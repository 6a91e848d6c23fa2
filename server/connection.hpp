// Moves one session's bytes over its socket.
#pragma once

#include <optional>

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "server/session.hpp"
#include "server/socket.hpp"

namespace haricot::server {

class Reactor;

/// It waits for readiness and then reads or writes directly, so it needs no buffer while idle. It
/// keeps itself alive until it is closed.
class Connection final
    : public boost::intrusive_ref_counter<Connection, boost::thread_unsafe_counter>,
      private Stream {
 public:
  static Connection& open(Reactor& reactor, Socket socket);

  void wind_up() { session_->wind_up(); }
  void close();

  storage::ListHook hook;

 private:
  using Pointer = boost::intrusive_ptr<Connection>;

  Connection(Reactor& reactor, Socket socket);

  void resume() override;
  std::string address() const override;

  /// False if the socket has failed.
  bool send();
  void receive();
  void await(Socket::wait_type event);

  Reactor& reactor_;
  Socket socket_;
  /// Empty once closed.
  std::optional<Session> session_;
  /// By `Socket::wait_type`.
  std::array<bool, 3> awaited_{};
};

}  // namespace haricot::server
