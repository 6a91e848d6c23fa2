// The one place where a command is held against a client's rights, by the `Need` of its row. What
// a command shows or changes of many tubes, it keeps to `tubes_of` the permit by itself.
#pragma once

#include "server/commands/context.hpp"
#include "server/commands/result.hpp"

namespace haricot::server {

struct Denial {
  /// The command names a tube or a job that does not exist for this client.
  bool is_hidden = false;
  /// For the log. Unless it is hidden, the client may be told too.
  std::string reason;
};

/// Logs any denial. `used` is the tube of a command that names none, or empty if there is none.
std::optional<Denial> check_rights(const protocol::Command& command, const Permit& permit,
                                   std::string_view used, Context& context);

/// Runs `check_rights` for a caller that may have no permit. A classic command gets a classic word.
std::optional<protocol::Status> refusal_by_rights(const protocol::Command& command,
                                                  Context& context, Caller& caller);

/// Whether the command, which is about to run, is one whose effect the log should have.
bool is_operators_change(const protocol::Command& command, const Permit& permit,
                         const storage::Queue& queue);
/// For such a command. It does nothing if the result shows that it has had no effect.
void log_change(const protocol::Command& command, const Permit& permit, const Result& result);

}  // namespace haricot::server
