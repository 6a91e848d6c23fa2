// Tells a connection when its peer has closed, where reading would not: if the socket is full and
// not read from, or if the close came with the last input. Asio can wait only for input, so this
// has an epoll set of its own.
#pragma once

#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "server/net/socket.hpp"

namespace haricot::server {

class Hangups {
 public:
  class Watcher {
   public:
    /// The peer will send no more, or the socket has failed. Input may still be there to read.
    virtual void hung_up() = 0;

   protected:
    ~Watcher() = default;
  };

  explicit Hangups(asio::io_context& io);

  /// The watcher is told once at most. False if the kernel has no room.
  bool watch(Socket& socket, Watcher& watcher);
  /// Due before the watcher goes or the socket closes, whether it has been told or not.
  void forget(Socket& socket);

 private:
  void await();
  void report_some();

  asio::posix::basic_stream_descriptor<Executor> set_;
};

}  // namespace haricot::server
