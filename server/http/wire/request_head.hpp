// Turns the head that Beast has parsed into a `Request`. Beast is slow to compile, so only
// server.cpp includes this.
#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>

#include "server/http/routes.hpp"

namespace haricot::server::http {

namespace wire = boost::beast::http;
using Parser = wire::request_parser<wire::string_body>;

/// Fills all of `request` but its body.
inline std::optional<Problem> read_head(const Parser& parser, Request& request) {
  const auto& head = parser.get();
  request.method = head.method_string();
  request.host = head[wire::field::host];
  request.origin = head[wire::field::origin];
  request.fetch_site = head["Sec-Fetch-Site"];
  request.authorization = head[wire::field::authorization];

  // Beast would leave such a body encoded, or take it for the next request.
  if (head.count(wire::field::transfer_encoding) > 0 &&
      !(parser.chunked() &&
        boost::beast::iequals(head[wire::field::transfer_encoding], "chunked"))) {
    return Problem{fault::bad_request, "the only Transfer-Encoding taken is chunked"};
  }
  // Load balancers' checks speak HTTP/1.0, which needs no Host.
  if (head.version() > 10 || head.count(wire::field::host) > 0) {
    const auto authority = boost::urls::parse_authority(request.host);
    if (head.count(wire::field::host) != 1 || !authority || authority->has_userinfo() ||
        authority->encoded_host().empty()) {
      return Problem{fault::bad_request, "send one Host header, with a name or an address"};
    }
    if (authority->host_type() == boost::urls::host_type::name) {
      request.host_name = authority->host();
    }
  }

  const auto target = boost::urls::parse_origin_form(head.target());
  if (!target) {
    return Problem{fault::bad_request,
                   "the path or the query is not percent-encoded as it must be"};
  }
  for (const auto segment : target->encoded_segments()) {
    request.path.push_back(segment.decode());
  }
  if (!request.path.empty() && request.path.back().empty()) {
    request.path.pop_back();
  }
  // A + stays a +: names and keys may hold one, and no value may hold a space.
  for (const auto parameter : target->encoded_params()) {
    if (!parameter.key.empty() || parameter.has_value) {
      request.query.push_back({canonical_name(parameter.key.decode()), parameter.value.decode()});
    }
  }
  return std::nullopt;
}

}  // namespace haricot::server::http
