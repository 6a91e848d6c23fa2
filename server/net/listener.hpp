// Binds the server's addresses or inherits them from systemd, and accepts connections on them.
#pragma once

#include <functional>
#include <list>

#include "server/config/options.hpp"
#include "server/net/socket.hpp"

namespace haricot::server {

class Listener {
 public:
  struct Handlers {
    std::function<void(Socket, const Endpoint& peer, ListenerKind)> accepted;
    std::function<void(const ErrorCode&)> failed;
  };

  struct Bound {
    /// With the real port, if 0 was asked for.
    Endpoint endpoint;
    bool tls;
  };

  /// An inherited socket replaces the addresses of its kind. All addresses of a host name are
  /// bound. Clients can connect from here on, and wait until `start`.
  Listener(asio::io_context& io, const Options& options);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  void start(Handlers handlers);
  /// The peer port stays open: other nodes take a closed one for a sign that the leader has died.
  void close();

  std::vector<Bound> endpoints(Service service) const;
  /// Those of the clients, for people.
  std::string addresses() const;
  bool needs_tls() const;

 private:
  struct Port {
    Acceptor acceptor;
    Timer pause;
    ListenerKind kind;
    bool inherited = false;
  };

  void adopt(int descriptor, ListenerKind kind);
  ErrorCode bind(const Endpoint& endpoint, ListenerKind kind);
  void bind_unix(const std::string& path, ListenerKind kind);
  void bind_tcp(const std::string& host, std::uint16_t port, ListenerKind kind);
  void await_clients(Port& port);
  void accept_some(Port& port);

  asio::io_context& io_;
  std::optional<unsigned> socket_mode_;
  std::chrono::seconds keepalive_;
  std::list<Port> ports_;
  /// The socket files that are ours to remove.
  std::vector<std::string> unix_paths_;
  Handlers handlers_;
};

}  // namespace haricot::server
