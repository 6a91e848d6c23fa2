// Runs a parsed command on the queue, and gives its result.
#pragma once

#include "server/commands/context.hpp"
#include "server/commands/result.hpp"

namespace haricot::server {

Result execute(const protocol::Command& command, Context& context, Caller& caller);

/// Does the next slice of the caller's sweep. When that is the last, the sweep is dropped.
Result continue_sweep(Context& context, Caller& caller);

/// Logs the cause, and gives it back. `tube` is for the causes that concern one.
Refusal refuse(Context& context, Refusal cause, std::string_view tube = {});
/// For a verdict other than `done`. `limit` is the cause if it is `over_limit`.
Result not_done(Context& context, storage::Verdict verdict, Refusal limit, std::string_view name);

}  // namespace haricot::server
