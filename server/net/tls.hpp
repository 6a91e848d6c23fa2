// TLS for the server's listeners, and for a node that dials: the certificates, and handshakes that
// end in a channel.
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

  /// A client that has not finished in time gets `asio::error::timed_out`. Until `greeted`, the
  /// result is good only for closing its socket, which gives the handshake up.
  std::shared_ptr<Channel> greet(PeerSocket socket, Service service, Greeted greeted) const;

 private:
  std::shared_ptr<asio::ssl::context> context_;
};

/// It verifies the server's chain and name.
class TlsClient {
 public:
  /// If the channel is null, the text gives the cause.
  using Greeted = std::function<void(std::shared_ptr<Channel>, std::string)>;

  struct Settings {
    /// What the flags of the three files begin with, such as `--etcd`.
    std::string flags;
    /// Empty for the system's authorities.
    std::string ca;
    /// Empty for no client certificate.
    std::string cert;
    std::string key;
    bool http2 = false;
  };

  /// Throws `BadUsage`, naming the file.
  explicit TlsClient(const Settings& settings);

  /// `host` is a name, or an IP address without brackets. For the result, see `Tls::greet`.
  std::shared_ptr<Channel> greet(PeerSocket socket, const std::string& host, Greeted greeted) const;

 private:
  std::shared_ptr<asio::ssl::context> context_;
  std::string flags_;
};

/// What an error of a channel says about its other end, for people.
std::string explain(const ErrorCode& error);

}  // namespace haricot::server
