// Finds the rule that a client comes under.
#pragma once

#include "server/config/options.hpp"
#include "server/config/token.hpp"

namespace haricot::server {

/// The names in a client's certificate, which has been verified.
struct CertificateNames {
  /// Common names first, then e-mail addresses and URIs.
  std::vector<std::string> exact;
  /// DNS names, in lower case.
  std::vector<std::string> hosts;
};

/// What is known of a client. An address that is not known has the family `AF_UNSPEC`.
struct Identity {
  sockaddr_storage peer{};
  sockaddr_storage local{};
  /// The peer's, for people.
  std::string address;
  /// Set for TLS.
  std::optional<CertificateNames> certificate;
  /// Set for a Unix socket.
  std::optional<uid_t> user;
  /// Set for HTTP.
  std::optional<Token> token;

  /// For the log.
  std::string description() const;
};

class AccessRules {
 public:
  AccessRules() = default;
  /// Reads the token files. Throws `BadUsage`.
  explicit AccessRules(const Options& options);

  bool empty() const { return rules_.empty(); }
  std::size_t size() const { return rules_.size(); }

  struct Match {
    Permit permit;
    /// The rule has a token, and so the client has presented it.
    bool is_by_token;
  };
  /// Of the first rule that matches.
  std::optional<Match> find(const Identity& client) const;

 private:
  struct Loaded {
    AccessRule rule;
    std::shared_ptr<const Rights> rights;
    std::optional<Token> token;
  };

  std::vector<Loaded> rules_;
};

}  // namespace haricot::server
