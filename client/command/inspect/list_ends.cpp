#include "client/command/inspect/list_ends.hpp"

#include <fmt/format.h>

#include "client/command/base/history.hpp"

namespace haricot::command {
namespace {

void point_to_history(const Context& context, Client& server) {
  if (figure(server.stats(), "history-jobs") == 0) {
    return;
  }
  const JobSelection selection{context.tube_or_every(), JobScope::finished,
                               finished_failures(context.given)};
  if (const std::uint64_t count = server.count_jobs(selection).count; count > 0) {
    say(fmt::format("the history of {} also has {}; add --history", server.address(),
                    count_of(count, "failed job")));
  }
}

}  // namespace

void print_if_complete(const Context& context, std::string_view nothing) {
  const Invocation& given = context.given;
  if (!given.json && context.exit() == Exit::success) {
    print(fmt::format("{}{}{}.\n", nothing, given.tubes.empty() ? "" : " in " + given.tubes.front(),
                      given.filter == JobFilter{} ? "" : " match"));
  }
}

void end_failures(Context& context, JobWalk& walk, bool is_empty) {
  if (is_empty) {
    print_if_complete(context, "No failed jobs");
  }
  walk.each_server([&](Client& server) {
    if (!context.given.history) {
      point_to_history(context, server);
    }
    // Without --history only a person is told. To a script, no failed job is the usual answer.
    if (is_empty && (context.given.history || output_is_terminal())) {
      warn_if_history_is_off(context, server);
    }
  });
}

JobFilter finished_failures(const Invocation& given) {
  JobFilter filter = given.filter;
  filter.outcome = JobOutcome::failed;
  filter.rerun = false;
  return filter;
}

}  // namespace haricot::command
