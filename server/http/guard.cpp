#include "server/http/guard.hpp"

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::server::http {
namespace {

bool same_name(std::string_view a, std::string_view b) {
  a.remove_suffix(a.ends_with('.') ? 1 : 0);
  b.remove_suffix(b.ends_with('.') ? 1 : 0);
  return std::ranges::equal(a, b, {}, protocol::to_lower, protocol::to_lower);
}

/// A page can set neither header. `Sec-Fetch-Site` stays true behind a proxy that rewrites `Host`,
/// but browsers send it only to HTTPS and loopback. Programs send neither, and are no web page.
bool is_from_another_origin(const Request& request) {
  if (!request.fetch_site.empty()) {
    return request.fetch_site != "same-origin" && request.fetch_site != "none";
  }
  return !request.origin.empty() && !same_name(request.origin, "http://" + request.host) &&
         !same_name(request.origin, "https://" + request.host);
}

}  // namespace

Guard::Guard(const Options& options, const AccessRules* rules)
    : access_(options.http_access), rules_(rules) {
  access_.hosts.emplace_back("localhost");
  if (options.http) {
    access_.hosts.push_back(options.http->host);
  }
  if (access_.token_file) {
    token_ = Token::read(*access_.token_file, "--http-token-file");
  }
}

Guard Guard::behind_node(bool read_only) {
  Guard guard;
  guard.access_.read_only = read_only;
  return guard;
}

// A page that points its own name at this server still sends that name. It cannot do the same
// with an address, so addresses need no list.
bool Guard::knows_host(std::string_view name) const {
  return name.empty() || std::ranges::any_of(access_.hosts, [&](std::string_view known) {
           return same_name(name, known);
         });
}

// A rule without a token of its own does not stand in for the server's.
bool Guard::accepts(const Request& request, std::shared_ptr<const Permit>& permit) const {
  if (!has_rules()) {
    return !token_ || token_ == Token::presented_in(request.authorization);
  }
  Identity client = request.identify();
  client.token = Token::presented_in(request.authorization);
  const std::optional<AccessRules::Match> match = rules_->find(client);
  if (!match || (token_ && token_ != client.token && !match->is_by_token)) {
    return false;
  }
  permit = std::make_shared<Permit>(match->permit);
  return true;
}

std::optional<Problem> Guard::check(const Request& request, Clearance needed,
                                    std::shared_ptr<const Permit>& permit) const {
  if (!knows_host(request.host_name)) {
    return Problem{fault::unknown_host,
                   fmt::format("this server does not answer to the name '{}'. Use its address, or "
                               "add the name with --http-host",
                               request.host_name)};
  }
  if (needed != Clearance::open && !accepts(request, permit)) {
    const char* const missing =
        has_rules() ? "no access rule matches this client. If you have a token, send the header "
                      "'Authorization: Bearer TOKEN'"
                    : "send the header 'Authorization: Bearer TOKEN'";
    const char* const wrong = has_rules() ? "no access rule has that token for this client"
                                          : "that is not this server's bearer token";
    return Problem{fault::unauthorized,
                   request.authorization.empty() ? missing : wrong,
                   {{"WWW-Authenticate", R"(Bearer realm="haricot")"}}};
  }
  if (needed == Clearance::change && is_from_another_origin(request)) {
    return Problem{fault::foreign_origin, "a page from another origin may not change anything"};
  }
  if (needed == Clearance::change && read_only()) {
    return Problem{fault::read_only, "the server runs with --http-read-only"};
  }
  return std::nullopt;
}

}  // namespace haricot::server::http
