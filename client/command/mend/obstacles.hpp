// Why a job could not be changed, in words that say what to do.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

/// For a job that the server has just refused to change. `why_not` completes "job 7 is ready, ...".
Failure obstacle_of(Client& server, JobId id, std::string_view why_not);

/// A `why_not` for a change that any job can get but a reserved one.
std::string held_by_worker(JobId id);

/// Throws a `Failure` unless the tube that jobs move to belongs on the server that has them.
void require_target_on(Context& context, const Client& server);

}  // namespace haricot::command
