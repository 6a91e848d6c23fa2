// Turns the head that Beast has parsed into a `Request`. Beast is slow to compile, so only
// peer.cpp includes this.
#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "server/http/routes.hpp"

namespace haricot::server::http {

namespace wire = boost::beast::http;
using Parser = wire::request_parser<wire::string_body>;

/// False if that is no host with perhaps a port.
inline bool read_authority(std::string_view text, Request& request) {
  const auto authority = boost::urls::parse_authority({text.data(), text.size()});
  if (!authority || authority->has_userinfo() || authority->encoded_host().empty()) {
    return false;
  }
  request.host = text;
  request.host_name =
      authority->host_type() == boost::urls::host_type::name ? authority->host() : "";
  return true;
}

/// Takes the scheme and the authority off a target that is a whole URL, and gives the authority.
inline std::optional<std::string> take_authority(std::string& target) {
  for (const std::string scheme : {"http://", "https://"}) {
    if (boost::beast::iequals(target.substr(0, scheme.size()), scheme)) {
      const std::size_t end = target.find_first_of("/?", scheme.size());
      std::string authority = target.substr(0, end).substr(scheme.size());
      target.erase(0, end);
      target.insert(0, target.starts_with('/') ? "" : "/");
      return authority;
    }
  }
  return std::nullopt;
}

/// Browsers, curl and PHP leave characters in a query that the grammar of URLs has no place for.
inline std::string with_query_encoded(std::string_view target) {
  constexpr std::string_view unfit = R"("<>[\]^`{|})";
  std::string encoded(target.substr(0, target.find('?')));
  for (const char c : target.substr(encoded.size())) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > '~' || unfit.find(c) != std::string_view::npos) {
      encoded += fmt::format("%{:02X}", byte);
    } else {
      encoded += c;
    }
  }
  return encoded;
}

/// Fills in the path and the query. The host of a whole URL takes the place of the `Host` header,
/// as RFC 9112 asks, and so it is the one that the guard checks.
inline std::optional<Problem> read_target(std::string text, Request& request) {
  if (const auto authority = take_authority(text);
      authority && !read_authority(*authority, request)) {
    return Problem{fault::bad_request, "the URL must have a name or an address, and no user"};
  }
  text = with_query_encoded(text);
  const auto target = boost::urls::parse_origin_form(text);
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

/// Fills all of `request` but its body.
inline std::optional<Problem> read_head(const Parser& parser, Request& request) {
  const auto& head = parser.get();
  request.method = head.method_string();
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
  const std::size_t hosts = head.count(wire::field::host);
  if ((head.version() > 10 || hosts > 0) &&
      (hosts != 1 || !read_authority(std::string(head[wire::field::host]), request))) {
    return Problem{fault::bad_request, "send one Host header, with a name or an address"};
  }
  return read_target(std::string(head.target()), request);
}

}  // namespace haricot::server::http
