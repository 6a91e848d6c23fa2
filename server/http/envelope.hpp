// A request and its response as they pass between a node and the leader. Nodes of different
// releases exchange them, so a field's number never changes.
#pragma once

#include "server/http/message.hpp"

namespace haricot::server::http::envelope {

/// A request that a node's guard has let in. It has none of the headers, so no token.
struct Admitted {
  Request request;
  /// That node's `--http-read-only`.
  bool read_only = false;
  /// By that node's rules. Null if it has none.
  std::shared_ptr<const Permit> permit;
};

std::string pack(const Request& request, bool read_only, const Permit* permit = nullptr);
/// Nothing if the bytes are malformed.
std::optional<Admitted> unpack_request(std::string_view bytes);

/// `body` takes the place of the response's own.
std::string pack(const Response& response, std::string_view body);
/// Nothing if the bytes are malformed or empty. The body is not copied.
std::optional<Response> unpack_response(std::string bytes);

}  // namespace haricot::server::http::envelope
