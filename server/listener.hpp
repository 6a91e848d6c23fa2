// Binds the server's addresses, and accepts connections on them.
#pragma once

#include <functional>
#include <list>

#include "server/socket.hpp"

namespace haricot::server {

class Listener {
 public:
  struct Handlers {
    std::function<void(Socket)> accepted;
    std::function<void(const ErrorCode&)> failed;
  };

  /// `address` is an IP address, a host name, all of whose addresses are bound, or `unix:PATH`.
  /// Clients can connect from here on, and wait until `start`.
  Listener(asio::io_context& io, const std::string& address, std::uint16_t port);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  void start(Handlers handlers);
  void close();

  /// With the real port, if 0 was asked for.
  std::string addresses() const;

 private:
  struct Port {
    Acceptor acceptor;
    Timer pause;
  };

  ErrorCode bind(const Endpoint& endpoint);
  void bind_unix(const std::string& path);
  void bind_tcp(const std::string& host, std::uint16_t port);
  void await_clients(Port& port);
  void accept_some(Port& port);

  asio::io_context& io_;
  std::list<Port> ports_;
  std::string unix_path_;
  Handlers handlers_;
};

}  // namespace haricot::server
