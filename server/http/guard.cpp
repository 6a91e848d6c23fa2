#include "server/http/guard.hpp"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <cstring>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/key_files.hpp"

namespace haricot::server::http {
namespace {

constexpr std::size_t min_token_size = 16;
constexpr std::size_t max_token_size = 1024;

std::string read_token(const std::string& path) {
  const std::optional<std::string> file = key_files::read(path);
  if (!file) {
    throw BadUsage(fmt::format("cannot read --http-token-file {}: {}", path, std::strerror(errno)));
  }
  std::string content(
      protocol::trim(protocol::without_byte_order_mark(*file), protocol::blanks_and_line_ends));
  if (content.size() < min_token_size || content.size() > max_token_size ||
      !std::ranges::all_of(content, [](char c) { return c > ' ' && c <= '~'; })) {
    throw BadUsage(fmt::format(
        "--http-token-file {} must hold one word of {} to {} printable ASCII characters, and not "
        "as UTF-16. Make one with: openssl rand -hex 32",
        path, min_token_size, max_token_size));
  }
  return content;
}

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

Guard::Guard(const Options& options) : access_(options.http_access) {
  access_.hosts.emplace_back("localhost");
  if (options.http) {
    access_.hosts.push_back(options.http->host);
  }
  if (access_.token_file) {
    token_digest_ = digest_of(read_token(*access_.token_file));
  }
}

Guard Guard::behind_node(bool read_only) {
  Guard guard;
  guard.access_.read_only = read_only;
  return guard;
}

Guard::Digest Guard::digest_of(std::string_view token) {
  Digest digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data()) ==
      nullptr) {
    throw std::bad_alloc();
  }
  return digest;
}

// A page that points its own name at this server still sends that name. It cannot do the same
// with an address, so addresses need no list.
bool Guard::knows_host(std::string_view name) const {
  return name.empty() || std::ranges::any_of(access_.hosts, [&](std::string_view known) {
           return same_name(name, known);
         });
}

bool Guard::accepts(std::string_view authorization) const {
  if (!token_digest_) {
    return true;
  }
  const bool is_bearer = protocol::is_word(protocol::take_word(authorization), "bearer");
  protocol::skip_blanks(authorization);
  const Digest given = digest_of(authorization);
  return is_bearer && CRYPTO_memcmp(given.data(), token_digest_->data(), given.size()) == 0;
}

std::optional<Problem> Guard::check(const Request& request, Clearance needed) const {
  if (!knows_host(request.host_name)) {
    return Problem{fault::unknown_host,
                   fmt::format("this server does not answer to the name '{}'. Use its address, or "
                               "add the name with --http-host",
                               request.host_name)};
  }
  if (needed != Clearance::open && !accepts(request.authorization)) {
    return Problem{fault::unauthorized,
                   request.authorization.empty() ? "send the header 'Authorization: Bearer TOKEN'"
                                                 : "that is not this server's bearer token",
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
