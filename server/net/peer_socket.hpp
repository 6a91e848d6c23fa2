// An accepted socket, with what every kind of connection needs of TCP: to be checked on after it
// has sent, to acknowledge without delay, and to close without losing replies.
#pragma once

#include "server/net/socket.hpp"
#include "storage/watch.hpp"

namespace haricot::server {

class Keepalive;

/// No call on it blocks.
class PeerSocket : public Socket {
 public:
  /// `keepalive` is null for a Unix socket.
  PeerSocket(Socket socket, Keepalive* keepalive);

  // These two hide those of `Socket`, so that no write goes unnoted.
  std::size_t write_some(const auto& buffers, ErrorCode& error) {
    note_write();
    return Socket::write_some(buffers, error);
  }
  template <class Handler>
  void async_write_some(const auto& buffers, Handler&& handler) {
    note_write();
    Socket::async_write_some(buffers, std::forward<Handler>(handler));
  }

  // The two calls that every command makes. They go straight to the kernel, since the C library's
  // wrappers take two locked instructions each, to let a thread be cancelled. A negative result is
  // minus the error's number.
  ssize_t receive_now(asio::mutable_buffer room);
  ssize_t send_now(std::string_view bytes);

  /// It is checked on until its output has been acknowledged.
  void note_write() {
    if (keepalive_ != nullptr && !keepalive_hook_.is_linked()) {
      ask_for_checks();
    }
  }
  bool is_tcp() const { return keepalive_ != nullptr; }
  /// For `InputWait`.
  auto& reactor_data() { return impl_.get_implementation().reactor_data_; }

  /// For input that no reply will follow until more has come. The kernel would hold its ACK back
  /// for 40 ms in the hope of a reply, while Nagle's algorithm holds the rest back for that ACK.
  void acknowledge_now();

  /// First drops the input that has come, since closing over it would reset the connection and lose
  /// the replies that are still on their way.
  void close_gently();

 private:
  friend class Keepalive;

  void ask_for_checks();

  Keepalive* keepalive_;
  storage::ListHook keepalive_hook_;
  /// At the last check.
  bool seemed_gone_ = false;
};

}  // namespace haricot::server
