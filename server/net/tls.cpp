#include "server/net/tls.hpp"

#include <fstream>

#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <fmt/format.h>

namespace haricot::server {
namespace {

namespace ssl = asio::ssl;

constexpr std::chrono::seconds handshake_deadline{5};
constexpr std::chrono::seconds farewell_deadline{1};

class TlsChannel final : public Channel, public std::enable_shared_from_this<TlsChannel> {
 public:
  TlsChannel(Socket socket, ssl::context& context)
      : deadline_(socket.get_executor()), stream_(std::move(socket), context) {}

  void greet(Tls::Greeted greeted) {
    close_after(handshake_deadline);
    stream_.async_handshake(
        ssl::stream_base::server,
        [self = shared_from_this(), greeted = std::move(greeted)](const ErrorCode& error) {
          if (self->deadline_.cancel() == 0) {
            greeted(asio::error::timed_out, nullptr);
          } else if (error) {
            close_gently(self->socket());
            greeted(error == ssl::error::stream_truncated ? asio::error::eof : error, nullptr);
          } else {
            greeted(error, self);
          }
        });
  }

  void read_some(asio::mutable_buffer buffer, Done done) override {
    // Requests are framed, so a close without TLS's own notice can cut none short unseen.
    stream_.async_read_some(
        buffer, [done = std::move(done)](const ErrorCode& error, std::size_t size) {
          done(error == ssl::error::stream_truncated ? asio::error::eof : error, size);
        });
  }

  void write(asio::const_buffer buffer, Done done) override {
    asio::async_write(stream_, buffer, std::move(done));
  }

  void close() override {
    if (std::exchange(closing_, true)) {
      return;
    }
    // Our notice is sent, and the client's is not waited for.
    SSL_set_shutdown(stream_.native_handle(), SSL_RECEIVED_SHUTDOWN);
    close_after(farewell_deadline);
    stream_.async_shutdown([self = shared_from_this()](const ErrorCode&) {
      self->deadline_.cancel();
      close_gently(self->socket());
    });
  }

  Socket& socket() override { return stream_.next_layer(); }

 private:
  void close_after(std::chrono::seconds time) {
    deadline_.expires_after(time);
    deadline_.async_wait([self = shared_from_this()](const ErrorCode& error) {
      if (!error) {
        close_gently(self->socket());
      }
    });
  }

  Timer deadline_;
  ssl::stream<Socket> stream_;
  bool closing_ = false;
};

void load(std::string_view flag, const std::string& path, std::string_view expected, auto use) {
  if (path.empty()) {
    throw BadUsage(fmt::format("TLS needs {}: {}", flag, expected));
  }
  if (!std::ifstream(path)) {
    throw BadUsage(fmt::format("{}: cannot read {}: {}", flag, path, std::strerror(errno)));
  }
  try {
    use();
  } catch (const boost::system::system_error& error) {
    throw BadUsage(
        fmt::format("{}: {} is not {}: {}", flag, path, expected, error.code().message()));
  }
}

}  // namespace

Tls::Tls(const TlsFiles& files)
    : context_(std::make_shared<ssl::context>(ssl::context::tls_server)) {
  SSL_CTX* const native = context_->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // Without resumption, every connection is checked against the authorities of the last reload.
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  // Else OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return -1; });

  load("--tls-cert", files.cert, "a certificate chain in PEM",
       [&] { context_->use_certificate_chain_file(files.cert); });
  load("--tls-key", files.key, "the certificate's key, in PEM and without a passphrase", [&] {
    context_->use_private_key_file(files.key, ssl::context::pem);
    if (SSL_CTX_check_private_key(native) != 1) {
      throw boost::system::system_error(static_cast<int>(ERR_get_error()),
                                        asio::error::get_ssl_category());
    }
  });
  if (!files.client_ca.empty()) {
    load("--tls-client-ca", files.client_ca, "a list of certificates in PEM",
         [&] { context_->load_verify_file(files.client_ca); });
    SSL_CTX_set_client_CA_list(native, SSL_load_client_CA_file(files.client_ca.c_str()));
    context_->set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  }
}

bool Tls::is_out_of_date() const {
  const X509* certificate = SSL_CTX_get0_certificate(context_->native_handle());
  return X509_cmp_timeframe(nullptr, X509_get0_notBefore(certificate),
                            X509_get0_notAfter(certificate)) != 0;
}

void Tls::greet(Socket socket, Greeted greeted) const {
  std::make_shared<TlsChannel>(std::move(socket), *context_)->greet(std::move(greeted));
}

}  // namespace haricot::server
