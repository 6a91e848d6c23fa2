#include "client/command/mend/obstacles.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"

namespace haricot::command {

Failure obstacle_of(Client& server, JobId id, std::string_view why_not) {
  const std::optional<Stats> job = server.stats_job(id);
  if (!job) {
    return {Exit::failure, fmt::format("there is no job {}", client::number(id))};
  }
  const bool is_lost = job->text("body-lost") == "true";
  return {Exit::failure,
          fmt::format("job {} is {}, {}", client::number(id), job->text("state"),
                      is_lost ? "and has lost its body, so it can only be deleted, or given a new "
                                "one with `haricot edit`"
                              : why_not)};
}

std::string held_by_worker(JobId id) {
  return fmt::format(
      "and cannot be changed while a worker holds it; wait, or take it with `haricot release {} "
      "--force`",
      client::number(id));
}

void require_target_on(Context& context, const Client& server) {
  const std::string& target = context.given.target;
  if (const Client& home = context.servers.for_tube(target); &home != &server) {
    throw Failure(Exit::failure,
                  fmt::format("the tube {} belongs on {}, and jobs cannot move there from {}; "
                              "choose a tube of the same server, or use dump and load",
                              target, home.address(), server.address()));
  }
}

}  // namespace haricot::command
