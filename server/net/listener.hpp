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

  /// A listening socket on its way to another process.
  struct Handle {
    int descriptor = -1;
    ListenerKind kind;
    bool is_from_systemd = false;
  };

  /// An inherited socket replaces the addresses of its kind. All addresses of a host name are
  /// bound. Clients can connect from here on, and wait until `start`.
  Listener(asio::io_context& io, const Options& options);
  /// For a handover. It changes nothing about the sockets until `take_over`.
  Listener(asio::io_context& io, const Options& options, const std::vector<Handle>& handles);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  void start(Handlers handlers);
  /// The peer port stays open: other nodes take a closed one for a sign that the leader has died.
  void close();
  /// While it holds, clients that need TLS or HTTP wait in the backlog.
  void hold_channels(bool hold);

  std::vector<Handle> handles();
  /// The socket files that are this process's to remove.
  const std::vector<std::string>& unix_paths() const { return unix_paths_; }
  void take_over(std::vector<std::string> unix_paths);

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
    /// It is not awaited, because of `hold_channels`.
    bool is_held = false;
  };

  void adopt(const Handle& handle);
  ErrorCode bind(const Endpoint& endpoint, ListenerKind kind);
  void bind_unix(const std::string& path, ListenerKind kind);
  void bind_tcp(const std::string& host, std::uint16_t port, ListenerKind kind);
  void await_clients(Port& port);
  void accept_some(Port& port);

  asio::io_context& io_;
  std::optional<unsigned> socket_mode_;
  std::chrono::seconds keepalive_;
  std::list<Port> ports_;
  std::vector<std::string> unix_paths_;
  Handlers handlers_;
  bool holds_channels_ = false;
};

}  // namespace haricot::server
