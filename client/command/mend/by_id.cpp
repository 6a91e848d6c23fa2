// The commands that change jobs one by one: `delete`, `release`, `retry`, `move` and `set`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/mend/commands.hpp"
#include "client/command/mend/obstacles.hpp"

namespace haricot::command {
namespace {

/// Throws a `Failure` if it cannot change the job.
using JobChange = std::function<void(Client&, JobId)>;

/// `key` is for JSON, and `done` completes "Job 7 ...". One job's failure does not stop the rest.
void change_jobs(Context& context, const char* key, std::string_view done,
                 const JobChange& change) {
  for (const JobId id : context.given.ids) {
    const std::optional<FoundJob> job = find_live_job(context, id);
    if (!job) {
      continue;
    }
    try {
      change(job->server, id);
    } catch (const Failure& failure) {
      context.complain(failure);
      continue;
    }
    const std::uint64_t number = client::number(id);
    context.report({{"server", job->server.address()}, {"id", number}, {key, true}},
                   fmt::format("Job {} {}.", number, done));
  }
}

/// For a call that is false if the job's state forbids it.
JobChange calling(bool (Client::*call)(JobId), const char* why_not) {
  return [=](Client& server, JobId id) {
    if (!(server.*call)(id)) {
      throw obstacle_of(server, id, why_not);
    }
  };
}

Failure failure_of_rerun(Client& server, JobId id, const std::optional<PutResult>& result) {
  const std::uint64_t number = client::number(id);
  if (!result) {
    return {Exit::failure, fmt::format("job {} has just left the history", number)};
  }
  switch (result->outcome) {
    case PutResult::Outcome::exists:
      return {Exit::failure, fmt::format("job {} was not put again: job {} has its key", number,
                                         client::number(result->id))};
    case PutResult::Outcome::unknown:
      return {
          Exit::unknown,
          fmt::format("{0}. Job {1} may or may not have been put again; `haricot show {1}` tells",
                      result->reason, number)};
    default:
      return refusal(server, *result);
  }
}

void rerun_one(Context& context, Client& server, JobId id) {
  const std::optional<PutResult> result = server.rerun_job(id);
  if (!result || result->outcome != PutResult::Outcome::inserted) {
    return context.complain(failure_of_rerun(server, id, result));
  }
  const std::uint64_t number = client::number(id);
  const std::uint64_t new_number = client::number(result->id);
  context.report({{"server", server.address()}, {"id", number}, {"rerun_as", new_number}},
                 fmt::format("Job {} is put again as job {}.", number, new_number));
}

}  // namespace

void delete_jobs(Context& context) {
  change_jobs(context, "deleted", "is deleted",
              calling(context.given.force ? &Client::force_delete : &Client::delete_job,
                      "so only its worker can delete it; stop the worker, wait for it, or add "
                      "--force"));
}

void release(Context& context) {
  change_jobs(context, "released", "is ready",
              calling(&Client::force_release, "so no worker holds it"));
}

void retry_by_id(Context& context) {
  change_jobs(context, "retried", "is ready",
              calling(&Client::kick_job, "and only failed and delayed jobs can be retried"));
}

void rerun_by_id(Context& context) {
  for (const JobId id : context.given.ids) {
    if (const std::optional<FoundJob> job = find_finished_job(context, id)) {
      context.attempt([&] { rerun_one(context, job->server, id); });
    }
  }
}

void move_by_id(Context& context) {
  const std::string& target = context.given.target;
  change_jobs(context, "moved", "is in " + target, [&](Client& server, JobId id) {
    require_target_on(context, server);
    const MoveResult result = server.move_job(id, target);
    if (result.outcome == MoveResult::Outcome::key_taken) {
      throw Failure(Exit::failure,
                    fmt::format("job {} stays where it is: job {} has its key in {}",
                                client::number(id), client::number(result.key_holder), target));
    }
    if (result.outcome == MoveResult::Outcome::not_found) {
      throw obstacle_of(server, id, held_by_worker(id));
    }
  });
}

void set_by_id(Context& context) {
  const std::uint32_t priority = context.given.job.priority;
  change_jobs(context, "updated", fmt::format("has priority {}", priority),
              [&](Client& server, JobId id) {
                if (!server.set_job(id, priority)) {
                  throw obstacle_of(server, id, held_by_worker(id));
                }
              });
}

}  // namespace haricot::command
