// What the command says when a server's history is off, and so explains an empty answer.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

/// Why the server does not keep the finished jobs of this tube, or of `every_tube`, and how to make
/// it. Empty if it keeps them, or is too old to have a history.
std::string why_no_history(Client& server, const std::string& tube);

/// Says that on stderr, for the tube that was named or else for all.
void warn_if_history_is_off(const Context& context, Client& server);

}  // namespace haricot::command
