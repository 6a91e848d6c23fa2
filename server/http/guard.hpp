// Decides who may use the HTTP port, and keeps other web pages from using it through a browser.
#pragma once

#include "server/config/access_rules.hpp"
#include "server/http/message.hpp"

namespace haricot::server::http {

/// What a route asks of a request.
enum class Clearance : std::uint8_t { open, look, change };

class Guard {
 public:
  /// Reads the token file, and throws `BadUsage` if it is of no use. It sees what a reload puts in
  /// `rules`.
  explicit Guard(const Options& options, const AccessRules* rules = nullptr);
  /// For the leader. The node that passed a request on has checked it, and left out its headers.
  static Guard behind_node(bool read_only);

  bool has_token() const { return token_.has_value(); }
  bool has_rules() const { return rules_ != nullptr && !rules_->empty(); }
  bool read_only() const { return access_.read_only; }

  /// If there are rules, a request that is let in gets its `permit` here.
  std::optional<Problem> check(const Request& request, Clearance needed,
                               std::shared_ptr<const Permit>& permit) const;

 private:
  Guard() = default;

  bool knows_host(std::string_view name) const;
  bool accepts(const Request& request, std::shared_ptr<const Permit>& permit) const;

  HttpAccess access_;
  std::optional<Token> token_;
  const AccessRules* rules_ = nullptr;
};

}  // namespace haricot::server::http
