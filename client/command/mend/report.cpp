// `haricot report`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/input.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/mend/commands.hpp"

namespace haricot::command {
namespace {

/// A job that was just deleted may be in no history, so it is looked up only if nothing else tells
/// its server.
Client* server_of_report(Context& context, JobId id) {
  if (const std::string& tube = context.given.report.tube; !tube.empty()) {
    return &context.servers.for_tube(tube);
  }
  if (!context.has_several_servers()) {
    return &context.servers.all().front();
  }
  const std::optional<FoundJob> job = find_any_job(context, id);
  return job ? &job->server : nullptr;
}

}  // namespace

void report(Context& context) {
  const Invocation& given = context.given;
  const JobId id = given.ids.front();
  const std::string error = given.body ? *given.body : read_input(client::max_error_size);
  Client* server = server_of_report(context, id);
  if (server == nullptr) {
    return;
  }
  const std::uint64_t number = client::number(id);
  if (!server->report(id, error, given.report)) {
    throw Failure(Exit::failure,
                  fmt::format("job {} takes no report: no worker holds it, and {} knows of no "
                              "attempt that ended within the last minute",
                              number, server->address()));
  }
  context.report({{"server", server->address()}, {"id", number}, {"reported", true}},
                 fmt::format("Reported a failure of job {}.", number));
}

}  // namespace haricot::command
