// Decides who may use the HTTP port, and keeps other web pages from using it through a browser.
#pragma once

#include <array>

#include "server/config/options.hpp"
#include "server/http/message.hpp"

namespace haricot::server::http {

/// What a route asks of a request.
enum class Clearance : std::uint8_t { open, look, change };

class Guard {
 public:
  /// Reads the token file, and throws `BadUsage` if it is of no use.
  explicit Guard(const Options& options);
  /// For the leader. The node that passed a request on has checked it, and left out its headers.
  static Guard behind_node(bool read_only);

  bool has_token() const { return token_digest_.has_value(); }
  bool read_only() const { return access_.read_only; }

  std::optional<Problem> check(const Request& request, Clearance needed) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  Guard() = default;

  static Digest digest_of(std::string_view token);
  bool knows_host(std::string_view name) const;
  bool accepts(std::string_view authorization) const;

  HttpAccess access_;
  /// Digests are compared, so that the time taken does not even tell the token's length.
  std::optional<Digest> token_digest_;
};

}  // namespace haricot::server::http
