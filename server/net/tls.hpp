// The server's side of TLS: its certificates, and handshakes that end in a channel.
#pragma once

#include "server/config/options.hpp"
#include "server/net/channel.hpp"

namespace boost::asio::ssl {
class context;
}

namespace haricot::server {

/// Channels outlive the certificates that they were made with.
class Tls {
 public:
  /// The channel is null after an error.
  using Greeted = std::function<void(const ErrorCode&, std::shared_ptr<Channel>)>;

  /// About what a channel holds.
  static constexpr std::size_t channel_footprint = 96 * 1024;

  /// Throws `BadUsage`, naming the file.
  explicit Tls(const TlsFiles& files);

  /// Whether the server's certificate has expired, or is not valid yet.
  bool is_out_of_date() const;

  /// A client that has not finished in time gets `asio::error::timed_out`.
  void greet(PeerSocket socket, Greeted greeted) const;

 private:
  std::shared_ptr<asio::ssl::context> context_;
};

}  // namespace haricot::server
