// Words the refusal of a request by a server's access rule. The reply names no right, so that is
// taken from the table of commands.
#pragma once

#include <string>
#include <string_view>

#include "protocol/reply.hpp"

namespace haricot::client {

/// Whether this reply to a well-formed request says that the client lacks a right. A classic
/// command gets no new word, so for one of those it is BAD_FORMAT.
bool is_forbidden(std::string_view request, protocol::Status status);

/// `request` is a line without its end. `used` is the tube that the connection uses.
std::string forbidden_message(std::string_view server, std::string_view request,
                              std::string_view used);

}  // namespace haricot::client
