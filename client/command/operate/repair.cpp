// `haricot delete` and `retry`.
#include "client/command/operate/repair.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/operate/missing_tubes.hpp"

namespace haricot::command {
namespace {

/// `why_not` completes "job 7 is ready, ...".
void change_jobs(Context& context, JobCall call, const char* key, const char* done,
                 const char* why_not) {
  for (const JobId id : context.given.ids) {
    const std::optional<FoundJob> job = context.find_job(id);
    const std::uint64_t number = client::number(id);
    if (job && (job->server.*call)(id)) {
      context.report({{"server", job->server.address()}, {"id", number}, {key, true}},
                     fmt::format("Job {} {}.", number, done));
    } else if (job) {
      const std::optional<Stats> now = job->server.stats_job(id);
      const bool is_lost = now && now->text("body-lost") == "true";
      const char* reason = is_lost ? "and has lost its body, so it can only be deleted" : why_not;
      context.complain(Exit::failure,
                       now ? fmt::format("job {} is {}, {}", number, now->text("state"), reason)
                           : fmt::format("there is no job {}", number));
    }
  }
}

std::uint64_t count_now(Client& server, const std::string& tube, State state) {
  return count_in(server.stats_tube(tube).value_or(Stats{}), state);
}

}  // namespace

std::uint64_t change_each_first(Client& server, const std::string& tube, State state, JobCall call,
                                std::uint64_t most) {
  Progress progress("jobs done");
  std::uint64_t changed = 0;
  for (std::uint64_t turn = 0; turn < most; ++turn) {
    server.use(tube);
    const std::optional<Job> first = server.peek(state);
    if (!first) {
      break;
    }
    changed += (server.*call)(first->id) ? 1 : 0;
    progress.advance();
  }
  return changed;
}

void delete_jobs(Context& context) {
  change_jobs(context, &Client::delete_job, "deleted", "is deleted",
              "so only its worker can delete it; stop the worker, or wait for it");
}

void retry(Context& context) {
  if (!context.given.all) {
    return change_jobs(context, &Client::kick_job, "retried", "is ready",
                       "and only failed and delayed jobs can be retried");
  }
  std::uint64_t retried = 0;
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    warn_of_missing_tubes(context, server, tubes);
    for (const std::string& tube : tubes) {
      retried += server.is_haricot()
                     ? server.kick_tube(tube, State::buried).value_or(0)
                     : change_each_first(server, tube, State::buried, &Client::kick_job,
                                         count_now(server, tube, State::buried));
    }
  });
  if (retried > 0 || context.exit() == Exit::success) {
    context.report({{"retried", retried}},
                   fmt::format("Made {} ready.", count_of(retried, "failed job")));
  }
}

}  // namespace haricot::command
