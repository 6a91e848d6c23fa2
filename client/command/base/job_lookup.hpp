// Finds the server that has a job's id. Each server numbers its own jobs, so several may have it.
// Unless exactly one does, each function prints an error and returns nothing.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

struct FoundJob {
  Client& server;
  Stats stats;
};

std::optional<FoundJob> find_live_job(Context& context, JobId id);
std::optional<FoundJob> find_finished_job(Context& context, JobId id);
/// A live job goes before finished ones on other servers, which it names on stderr.
std::optional<FoundJob> find_any_job(Context& context, JobId id);

bool is_finished(const Stats& job);

}  // namespace haricot::command
