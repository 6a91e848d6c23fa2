// `haricot move` and `haricot set` for a tube's jobs.
#include <fmt/format.h>

#include "client/command/mend/commands.hpp"
#include "client/command/mend/leftovers.hpp"
#include "client/command/mend/obstacles.hpp"
#include "client/command/mend/plan.hpp"

namespace haricot::command {

void move_in_bulk(Context& context) {
  const Invocation& given = context.given;
  require_target_on(context, context.servers.for_tube(given.tubes.front()));
  Leftovers leftovers(context, "stays in " + given.tubes.front(), given.target);
  Plan plan(context);
  plan.add_selected("moving jobs", [&](Client& server, const JobSelection& jobs, Limit limit) {
    return leftovers.note(server, server.move_jobs(jobs, given.target, limit));
  });
  plan.confirm({"move", "moved", "from", " to " + given.target});
  const std::uint64_t moved = plan.run();
  if (plan.has_result() || !leftovers.empty()) {
    context.report(leftovers.after({{"moved", moved}}),
                   fmt::format("Moved {} to {}.", count_in_states(given, moved), given.target));
  }
}

void set_in_bulk(Context& context) {
  const Invocation& given = context.given;
  const std::uint32_t priority = given.job.priority;
  Leftovers leftovers(context, "is unchanged", given.tubes.front());
  Plan plan(context);
  plan.add_selected("changing the priority of jobs",
                    [&](Client& server, const JobSelection& jobs, Limit limit) {
                      return leftovers.note(server, server.set_jobs(jobs, priority, limit));
                    });
  plan.confirm({"set", "changed", "in", fmt::format(" to priority {}", priority)});
  const std::uint64_t updated = plan.run();
  if (plan.has_result() || !leftovers.empty()) {
    context.report(
        leftovers.after({{"updated", updated}}),
        fmt::format("Set {} to priority {}.", count_in_states(given, updated), priority));
  }
}

}  // namespace haricot::command
