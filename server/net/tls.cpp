#include "server/net/tls.hpp"

#include <boost/asio/ssl/error.hpp>
#include <fmt/format.h>

#include "server/net/tls_channel.hpp"
#include "server/process/key_files.hpp"

namespace haricot::server {
namespace {

namespace ssl = asio::ssl;

/// Asio's own constructor would put TLS 1.0 in place of the system's minimum version.
std::shared_ptr<ssl::context> make_context(const SSL_METHOD* side) {
  auto context = std::make_shared<ssl::context>(SSL_CTX_new(side));
  SSL_CTX* const native = context->native_handle();
  if (SSL_CTX_get_min_proto_version(native) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  }
  // Without resumption, every connection is checked against the authorities of the last reload.
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  // Else OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return -1; });
  return context;
}

void load(std::string_view flag, const std::string& path, std::string_view expected, auto use) {
  if (path.empty()) {
    throw BadUsage(fmt::format("TLS needs {}: {}", flag, expected));
  }
  const std::optional<std::string> content = key_files::read(path);
  if (!content) {
    throw BadUsage(fmt::format("{}: cannot read {}: {}", flag, path, std::strerror(errno)));
  }
  try {
    use(asio::buffer(*content));
  } catch (const boost::system::system_error& error) {
    throw BadUsage(
        fmt::format("{}: {} is not {}: {}", flag, path, expected, error.code().message()));
  }
}

/// `flags` is what the two flags begin with.
void load_identity(ssl::context& context, const std::string& flags, const std::string& cert,
                   const std::string& key) {
  load(flags + "-cert", cert, "a certificate chain in PEM",
       [&](asio::const_buffer pem) { context.use_certificate_chain(pem); });
  load(flags + "-key", key, "the certificate's key, in PEM and without a passphrase",
       [&](asio::const_buffer pem) {
         context.use_private_key(pem, ssl::context::pem);
         if (SSL_CTX_check_private_key(context.native_handle()) != 1) {
           throw boost::system::system_error(static_cast<int>(ERR_get_error()),
                                             asio::error::get_ssl_category());
         }
       });
}

void load_authorities(ssl::context& context, std::string_view flag, const std::string& path) {
  load(flag, path, "a list of certificates in PEM",
       [&](asio::const_buffer pem) { context.add_certificate_authority(pem); });
  // Else an intermediate authority would count only beside its root, which lets in all that the
  // root has signed.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.native_handle()),
                              X509_V_FLAG_PARTIAL_CHAIN);
}

/// A browser then offers only the certificates that would do.
void name_authorities_to_clients(SSL_CTX* context) {
  const auto* authorities = X509_STORE_get0_objects(SSL_CTX_get_cert_store(context));
  for (int i = 0; i < sk_X509_OBJECT_num(authorities); ++i) {
    SSL_CTX_add_client_CA(context, X509_OBJECT_get0_X509(sk_X509_OBJECT_value(authorities, i)));
  }
}

void expect_host(SSL* session, const std::string& host) {
  // An IP address is checked as one, and may not be sent as a server name.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1 &&
      (SSL_set1_host(session, host.c_str()) != 1 ||
       SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
    // Verification then fails, rather than passing for any name.
    SSL_set_verify(session, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 0; });
  }
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
}

std::string explain_verdict(long verdict, const std::string& host, const std::string& flags) {
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    return fmt::format("its certificate is not for {}. Use a name that it lists", host);
  }
  if (verdict == X509_V_ERR_CERT_HAS_EXPIRED) {
    return "its certificate, or its authority's, has expired";
  }
  return fmt::format("its certificate is not trusted: {}. Check {}-ca",
                     X509_verify_cert_error_string(verdict), flags);
}

}  // namespace

Tls::Tls(const TlsFiles& files) : context_(make_context(TLS_server_method())) {
  load_identity(*context_, "--tls", files.cert, files.key);
  if (!files.client_ca.empty()) {
    load_authorities(*context_, "--tls-client-ca", files.client_ca);
    name_authorities_to_clients(context_->native_handle());
    context_->set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  }
}

bool Tls::is_out_of_date() const {
  const X509* certificate = SSL_CTX_get0_certificate(context_->native_handle());
  return X509_cmp_timeframe(nullptr, X509_get0_notBefore(certificate),
                            X509_get0_notAfter(certificate)) != 0;
}

std::shared_ptr<Channel> Tls::greet(PeerSocket socket, Service service, Greeted greeted) const {
  return shake_hands(std::move(socket), *context_, ssl::stream_base::server, [&](SSL* session) {
    // A node proves itself by the cluster's secret, and need not be one of the queue's clients.
    if (service == Service::peer) {
      SSL_set_verify(session, SSL_VERIFY_NONE, nullptr);
    }
    return std::move(greeted);
  });
}

TlsClient::TlsClient(const Settings& settings)
    : context_(make_context(TLS_client_method())), flags_(settings.flags) {
  context_->set_verify_mode(ssl::verify_peer);
  if (settings.ca.empty()) {
    context_->set_default_verify_paths();
  } else {
    load_authorities(*context_, flags_ + "-ca", settings.ca);
  }
  if (!settings.cert.empty() || !settings.key.empty()) {
    load_identity(*context_, flags_, settings.cert, settings.key);
  }
  if (settings.http2) {
    constexpr std::array<unsigned char, 3> protocols = {2, 'h', '2'};
    SSL_CTX_set_alpn_protos(context_->native_handle(), protocols.data(), protocols.size());
  }
}

std::shared_ptr<Channel> TlsClient::greet(PeerSocket socket, const std::string& host,
                                          Greeted greeted) const {
  return shake_hands(std::move(socket), *context_, ssl::stream_base::client, [&](SSL* session) {
    expect_host(session, host);
    return [session, host, flags = flags_, greeted](const ErrorCode& error,
                                                    std::shared_ptr<Channel> channel) {
      if (channel) {
        greeted(std::move(channel), {});
      } else if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
        greeted(nullptr, explain_verdict(verdict, host, flags));
      } else if (error == asio::error::eof || error == asio::error::connection_reset) {
        greeted(nullptr, "it hung up in the TLS handshake, and may not speak TLS on this port");
      } else {
        greeted(nullptr, "the TLS handshake failed: " + explain(error));
      }
    };
  });
}

std::string explain(const ErrorCode& error) {
  if (error == asio::error::eof) {
    return "it closed the connection";
  }
  const bool is_tls = error.category() == asio::error::get_ssl_category();
  switch (is_tls ? ERR_GET_REASON(static_cast<unsigned long>(error.value())) : 0) {
    case SSL_R_WRONG_VERSION_NUMBER:
      return "it does not speak TLS on this port";
    // Which of these a server sends for which fault differs between releases of Go.
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return "it wants a valid client certificate, from an authority that it trusts";
    default:
      return error.message();
  }
}

}  // namespace haricot::server
