#include "server/net/tls_channel.hpp"

#include <openssl/x509v3.h>

#include <boost/asio/ssl/stream.hpp>

namespace haricot::server {
namespace {

namespace ssl = asio::ssl;

constexpr std::chrono::seconds handshake_deadline{5};
constexpr std::chrono::seconds farewell_deadline{1};

/// Empty if it cannot be decoded.
std::string in_utf8(const ASN1_STRING* given) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, given);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes,
                                                              [](void* it) { OPENSSL_free(it); });
  return {bytes, bytes + std::max(size, 0)};
}

CertificateNames names_in(const X509& certificate) {
  CertificateNames names;
  const X509_NAME* subject = X509_get_subject_name(&certificate);
  for (int at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); at >= 0;
       at = X509_NAME_get_index_by_NID(subject, NID_commonName, at)) {
    names.exact.push_back(in_utf8(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at))));
  }
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> others(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(others.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(others.get(), i);
    if (name->type == GEN_DNS) {
      names.hosts.push_back(protocol::lowered(in_utf8(name->d.ia5)));
    } else if (name->type == GEN_EMAIL || name->type == GEN_URI) {
      names.exact.push_back(in_utf8(name->d.ia5));
    }
  }
  return names;
}

/// What TLS reads from. If it has to read a second time for one result, the first read ended in the
/// middle of a record.
class RecordSocket : public PeerSocket {
 public:
  explicit RecordSocket(PeerSocket socket) : PeerSocket(std::move(socket)) {}

  void expect_record() { has_read_ = false; }

  template <class Handler>
  void async_read_some(asio::mutable_buffer buffer, Handler&& handler) {
    // Asio reads into an empty buffer only to put off a handler.
    if (buffer.size() == 0) {
      return PeerSocket::async_read_some(buffer, std::forward<Handler>(handler));
    }
    if (std::exchange(has_read_, true)) {
      acknowledge_now();
    }
    read_when_ready(buffer, std::forward<Handler>(handler));
  }

 private:
  /// Asio's own read may take bytes at once and tell of them only after the timers, which would
  /// then miss a command that came in time.
  template <class Handler>
  void read_when_ready(asio::mutable_buffer buffer, Handler handler) {
    async_wait(wait_read, [this, buffer, handler = std::move(handler)](ErrorCode error) mutable {
      const std::size_t size = error ? 0 : read_some(buffer, error);
      if (error == asio::error::would_block) {
        read_when_ready(buffer, std::move(handler));
      } else {
        handler(error, size);
      }
    });
  }

  bool has_read_ = false;
};

class TlsChannel final : public Channel, public std::enable_shared_from_this<TlsChannel> {
 public:
  TlsChannel(PeerSocket socket, ssl::context& context)
      : deadline_(socket.get_executor()), stream_(std::move(socket), context) {}

  SSL* session() { return stream_.native_handle(); }

  void greet(ssl::stream_base::handshake_type side, Tls::Greeted greeted) {
    close_after(handshake_deadline);
    stream_.async_handshake(
        side, [self = shared_from_this(), greeted = std::move(greeted)](const ErrorCode& error) {
          if (self->deadline_.cancel() == 0) {
            greeted(asio::error::timed_out, nullptr);
          } else if (error) {
            self->socket().close_gently();
            greeted(error == ssl::error::stream_truncated ? asio::error::eof : error, nullptr);
          } else {
            // Under TLS 1.3 the client has the last word, and its first request waits behind that.
            self->socket().acknowledge_now();
            greeted(error, self);
          }
        });
  }

  void read_some(asio::mutable_buffer buffer, Done done) override {
    stream_.next_layer().expect_record();
    // Requests are framed, so a close without TLS's own notice can cut none short unseen.
    stream_.async_read_some(
        buffer, [done = std::move(done)](const ErrorCode& error, std::size_t size) {
          done(error == ssl::error::stream_truncated ? asio::error::eof : error, size);
        });
  }

  std::size_t buffered() override {
    const SSL* const tls = stream_.native_handle();
    return static_cast<std::size_t>(SSL_pending(tls)) + BIO_ctrl_pending(SSL_get_rbio(tls));
  }

  void write(asio::const_buffer buffer, Done done) override {
    asio::async_write(stream_, buffer, std::move(done));
  }

  void end_output() override {
    if (notice_ != Notice::unsent) {
      return;
    }
    notice_ = Notice::under_way;
    // OpenSSL is told for a moment that the client's notice has come, so that only ours is awaited.
    SSL* const native = stream_.native_handle();
    const int before = SSL_get_shutdown(native);
    SSL_set_shutdown(native, before | SSL_RECEIVED_SHUTDOWN);
    stream_.async_shutdown([self = shared_from_this()](const ErrorCode&) {
      self->notice_ = Notice::sent;
      ErrorCode ignored;
      self->socket().shutdown(Socket::shutdown_send, ignored);
      self->finish_close();
    });
    SSL_set_shutdown(native, before | SSL_SENT_SHUTDOWN);
  }

  void close(std::function<void()> closed) override {
    closed_ = std::move(closed);
    if (notice_ == Notice::sent) {
      return finish_close();
    }
    close_after(farewell_deadline);
    end_output();
  }

  PeerSocket& socket() override { return stream_.next_layer(); }

  std::optional<CertificateNames> peer_certificate() override {
    const X509* certificate = SSL_get0_peer_certificate(session());
    const bool is_verified =
        certificate != nullptr && SSL_get_verify_result(session()) == X509_V_OK;
    return is_verified ? names_in(*certificate) : CertificateNames();
  }

 private:
  /// How far our `close_notify` has got.
  enum class Notice : std::uint8_t { unsent, under_way, sent };

  void close_after(std::chrono::seconds time) {
    deadline_.expires_after(time);
    deadline_.async_wait([self = shared_from_this()](const ErrorCode& error) {
      if (!error) {
        self->socket().close_gently();
        self->finish_close();
      }
    });
  }

  void finish_close() {
    if (closed_) {
      deadline_.cancel();
      socket().close_gently();
      std::exchange(closed_, nullptr)();
    }
  }

  Timer deadline_;
  ssl::stream<RecordSocket> stream_;
  Notice notice_ = Notice::unsent;
  /// Set while a close is under way.
  std::function<void()> closed_;
};

}  // namespace

std::shared_ptr<Channel> shake_hands(PeerSocket socket, ssl::context& context,
                                     ssl::stream_base::handshake_type side,
                                     const std::function<Tls::Greeted(SSL*)>& prepare) {
  auto channel = std::make_shared<TlsChannel>(std::move(socket), context);
  channel->greet(side, prepare(channel->session()));
  return channel;
}

}  // namespace haricot::server
