// A byte stream, plain or TLS, for the connections that are off the hot path.
#pragma once

#include <functional>
#include <memory>

#include <boost/asio/write.hpp>

#include "server/config/access_rules.hpp"
#include "server/net/peer_socket.hpp"

namespace haricot::server {

/// One read and one write may be under way at once. The caller keeps the channel and the buffer
/// alive until `Done`.
class Channel {
 public:
  using Done = std::function<void(const ErrorCode&, std::size_t)>;

  virtual ~Channel() = default;

  /// The end of the input is `asio::error::eof`.
  virtual void read_some(asio::mutable_buffer buffer, Done done) = 0;
  /// About how many bytes it has taken from the socket, and not yet given to a read.
  virtual std::size_t buffered() { return 0; }
  /// All of it.
  virtual void write(asio::const_buffer buffer, Done done) = 0;
  /// Tells the peer that nothing more will be written. Reading goes on.
  virtual void end_output() = 0;
  /// Once only. What is under way ends with an error. `closed` may be called at once.
  virtual void close(std::function<void()> closed) = 0;
  virtual PeerSocket& socket() = 0;
  /// Nothing unless it is TLS. No names unless the peer has sent a certificate that was verified.
  virtual std::optional<CertificateNames> peer_certificate() { return std::nullopt; }
};

class PlainChannel final : public Channel {
 public:
  explicit PlainChannel(PeerSocket socket) : socket_(std::move(socket)) {}

  void read_some(asio::mutable_buffer buffer, Done done) override {
    socket_.async_read_some(buffer, std::move(done));
  }
  void write(asio::const_buffer buffer, Done done) override {
    asio::async_write(socket_, buffer, std::move(done));
  }
  void end_output() override {
    ErrorCode ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
  }
  void close(std::function<void()> closed) override {
    socket_.close_gently();
    closed();
  }
  PeerSocket& socket() override { return socket_; }

 private:
  PeerSocket socket_;
};

}  // namespace haricot::server
