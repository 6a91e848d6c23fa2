#include "client/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <system_error>

#include <fmt/format.h>

#include "client/text.hpp"

namespace haricot::client {
namespace {

using Context = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

/// The earliest of OpenSSL's queued errors, which is the cause of the others.
std::string take_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) {
    return std::generic_category().message(ERR_GET_REASON(code));
  }
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

void require_file(int result, std::string_view role, const std::string& path) {
  if (result != 1) {
    throw Error(Error::Kind::bad_argument, fmt::format("cannot use {} as the TLS {}: {}",
                                                       client::quoted(path), role, take_reason()));
  }
}

void load_identity(SSL_CTX* context, const ClientOptions& options) {
  if (options.tls_cert.empty()) {
    throw Error(Error::Kind::bad_argument, "a TLS key was given without its certificate");
  }
  // Else OpenSSL would ask the terminal for the passphrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  require_file(SSL_CTX_use_certificate_chain_file(context, options.tls_cert.c_str()), "certificate",
               options.tls_cert);
  const std::string& key = options.tls_key.empty() ? options.tls_cert : options.tls_key;
  constexpr std::string_view role = "key (the certificate's own, in PEM, with no passphrase)";
  require_file(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), role, key);
  require_file(SSL_CTX_check_private_key(context), role, key);
}

Context make_context(const ClientOptions& options) {
  ERR_clear_error();
  Context context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) {
    throw Error(Error::Kind::tls, "cannot set up TLS: " + take_reason());
  }
  // The system's OpenSSL configuration may already ask for more.
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  }
  // Else a trusted CA would count only if it is a root, or its root is trusted too.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  if (options.tls_ca.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else {
    require_file(SSL_CTX_load_verify_file(context.get(), options.tls_ca.c_str()), "CA",
                 options.tls_ca);
  }
  if (!options.tls_cert.empty() || !options.tls_key.empty()) {
    load_identity(context.get(), options);
  }
  return context;
}

bool expect_name(SSL* session, const std::string& host) {
  // An IP address is checked as one, and may not be sent as a server name.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) {
    return true;
  }
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(session, host.c_str()) == 1 &&
         SSL_set_tlsext_host_name(session, host.c_str()) == 1;
}

std::string describe_certificate(long verdict, const std::string& host) {
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format("its certificate is not for {}; connect by a name that it lists", host);
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "its certificate, or its CA's, has expired";
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return "its certificate is not signed by a trusted CA; name the CA's file";
    default:
      return fmt::format("its certificate is not valid: {}",
                         X509_verify_cert_error_string(verdict));
  }
}

/// Explains a failure that connecting again would repeat. Empty for any other, which may pass.
std::string_view describe_refusal(int reason, long min_version) {
  switch (reason) {
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
      return "it requires a client certificate";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "it does not trust the CA of the client certificate";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return "it says that the client certificate has expired";
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
      return "it does not accept the client certificate";
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
      return "it refused the handshake; it may require a client certificate";
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
    case SSL_R_UNSUPPORTED_PROTOCOL:
      return min_version > TLS1_2_VERSION
                 ? "it does not offer TLS 1.3, which this system's OpenSSL configuration requires"
                 : "it does not offer TLS 1.2 or later";
    case SSL_R_WRONG_VERSION_NUMBER:
      return "it does not speak TLS on this port";
    default:
      return {};
  }
}

}  // namespace

Tls::Tls(Address address, const ClientOptions& options)
    : address_(std::move(address)), session_(SSL_new(make_context(options).get()), SSL_free) {
  if (!session_) {
    throw std::bad_alloc();
  }
  SSL* session = session_.get();
  SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (SSL_get_rbio(session) == nullptr || SSL_get_wbio(session) == nullptr) {
    throw std::bad_alloc();
  }
  if (!expect_name(session, address_.host)) {
    fail();
  }
  SSL_set_connect_state(session);
}

bool Tls::shake_hands() {
  ERR_clear_error();
  const int result = SSL_do_handshake(session_.get());
  if (result != 1 && SSL_get_error(session_.get(), result) != SSL_ERROR_WANT_READ) {
    fail();
  }
  return result == 1;
}

bool Tls::decrypt(std::string_view wire, std::string& plain) {
  SSL* session = session_.get();
  const std::size_t had = plain.size();
  std::size_t size = 0;
  ERR_clear_error();
  if (BIO_write_ex(SSL_get_rbio(session), wire.data(), wire.size(), &size) != 1) {
    throw std::bad_alloc();
  }
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(session, record.data(), record.size(), &size) == 1) {
    plain.append(record.data(), size);
  }
  // After a fault, the replies that were decrypted before it are passed on first.
  const int error = SSL_get_error(session, 0);
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_ZERO_RETURN && plain.size() == had) {
    fail();
  }
  return error != SSL_ERROR_ZERO_RETURN;
}

void Tls::encrypt(std::string_view plain) {
  std::size_t size = 0;
  ERR_clear_error();
  if (SSL_write_ex(session_.get(), plain.data(), plain.size(), &size) != 1) {
    fail();
  }
}

void Tls::close() noexcept {
  SSL_shutdown(session_.get());
  ERR_clear_error();
}

std::string Tls::take_output() {
  BIO* output = SSL_get_wbio(session_.get());
  std::string wire(BIO_ctrl_pending(output), '\0');
  std::size_t size = 0;
  BIO_read_ex(output, wire.data(), wire.size(), &size);
  return wire;
}

void Tls::fail() const {
  const long verdict = SSL_get_verify_result(session_.get());
  const std::string cause =
      verdict != X509_V_OK
          ? describe_certificate(verdict, address_.host)
          : std::string(describe_refusal(ERR_GET_REASON(ERR_peek_error()),
                                         SSL_get_min_proto_version(session_.get())));
  const std::string reason = take_reason();
  throw Error(cause.empty() ? Error::Kind::connection_lost : Error::Kind::tls,
              fmt::format("TLS with {} failed: {}", address_.text, cause.empty() ? reason : cause));
}

}  // namespace haricot::client
