// `haricot schedule`. A schedule lives on the server of its tube, so one that is only named is
// looked for on all servers.
#include <fmt/format.h>

#include "client/command/base/input.hpp"
#include "client/command/base/listings.hpp"
#include "client/command/base/put_report.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/operate/schedule_views.hpp"
#include "protocol/options.hpp"

namespace haricot::command {
namespace {

struct FoundSchedule {
  Client* server;
  ShownSchedule shown;
};

Failure no_such_schedule(const Context& context) {
  return {Exit::failure, fmt::format("there is no schedule {}; `haricot schedule list` lists them",
                                     context.given.schedule.name)};
}

std::vector<FoundSchedule> named_schedules(Context& context, const Client* skipped = nullptr) {
  std::vector<FoundSchedule> found;
  for (Client& server : context.servers.all()) {
    if (&server == skipped || !has_schedules(server)) {
      continue;
    }
    if (std::optional<ShownSchedule> shown = server.show_schedule(context.given.schedule.name)) {
      found.push_back({&server, std::move(*shown)});
    }
  }
  return found;
}

std::string places_of_schedules(const std::vector<FoundSchedule>& found) {
  std::string places;
  for (const FoundSchedule& each : found) {
    places += fmt::format("{}{} (tube {})", places.empty() ? "" : " and ", each.server->address(),
                          each.shown.schedule.job.tube);
  }
  return places;
}

FoundSchedule find_schedule(Context& context) {
  require_schedules_somewhere(context, "a schedule");
  std::vector<FoundSchedule> found = named_schedules(context);
  if (found.empty()) {
    throw no_such_schedule(context);
  }
  if (found.size() > 1) {
    throw Failure(
        Exit::failure,
        fmt::format("the schedule {} is ambiguous: there is one on {}; choose with --server",
                    context.given.schedule.name, places_of_schedules(found)));
  }
  return std::move(found.front());
}

/// Otherwise a schedule that is given a tube of another server would run on both.
void require_no_namesake(Context& context, const Client& home) {
  const std::vector<FoundSchedule> found = named_schedules(context, &home);
  if (!found.empty()) {
    throw Failure(
        Exit::failure,
        fmt::format("the schedule {0} is on {1}, but the tube {2} belongs on {3}; first "
                    "run `haricot -s {4} schedule remove {0}`",
                    context.given.schedule.name, places_of_schedules(found),
                    context.given.tubes.front(), home.address(), found.front().server->address()));
  }
}

/// `key` is for JSON, and `done` completes "Schedule nightly ...".
FoundSchedule change_schedule(Context& context, bool (Client::*change)(std::string_view),
                              const char* key, std::string_view done) {
  FoundSchedule found = find_schedule(context);
  const std::string& name = context.given.schedule.name;
  if (!(found.server->*change)(name)) {
    throw no_such_schedule(context);
  }
  context.report({{"server", found.server->address()}, {"name", name}, {key, true}},
                 fmt::format("Schedule {} {}.", name, done));
  return found;
}

}  // namespace

void add_schedule(Context& context) {
  const Invocation& given = context.given;
  Schedule schedule = given.schedule;
  schedule.job = given.job;
  schedule.job.tube = given.tubes.front();
  Client& server = context.servers.for_tube(schedule.job.tube);
  schedule.job.body = given.body ? *given.body : read_input(protocol::max_schedule_body);
  require_no_namesake(context, server);
  const AddScheduleResult result = server.add_schedule(schedule);
  if (result.outcome == AddScheduleResult::Outcome::too_big) {
    throw schedule_too_big(server);
  }
  const ShownSchedule& shown = result.shown;
  context.report(record_of_schedule(server, shown),
                 fmt::format("Schedule {} is {}. {}", schedule.name, shown.stats.text("change"),
                             shown.schedule.paused
                                 ? fmt::format("It is paused until `haricot schedule resume {}`.",
                                               schedule.name)
                                 : "Its next times are:"));
  if (!given.json && !shown.schedule.paused) {
    print_next_times(shown);
  }
}

void list_schedules(Context& context) {
  Table table = table_of_schedules(context.has_several_servers());
  const Tubes& tubes = context.given.tubes;
  for_each_server_with_schedules(context, "listing schedules", [&](Client& server) {
    for_each_schedule(server, [&](const ShownSchedule& shown) {
      if (tubes.empty() || tubes.front() == shown.schedule.job.tube) {
        context.given.json ? print(to_json(record_of_schedule(server, shown)))
                           : table.add(row_of_schedule(server, shown));
      }
    });
  });
  if (!table.finish() && !context.given.json && context.exit() == Exit::success) {
    print("No schedules.\n");
  }
}

void show_schedule(Context& context) {
  const FoundSchedule found = find_schedule(context);
  std::optional<std::string> body = found.server->peek_schedule(found.shown.schedule.name);
  if (!body) {
    throw no_such_schedule(context);
  }
  if (context.given.raw_body) {
    print_raw(*body);
  } else if (context.given.json) {
    Record record = record_of_schedule(*found.server, found.shown);
    record.push_back({"body", std::move(*body)});
    print(to_json(record));
  } else {
    print_schedule(*found.server, found.shown, *body);
  }
}

void remove_schedule(Context& context) {
  const FoundSchedule removed =
      change_schedule(context, &Client::remove_schedule, "removed", "is removed");
  if (removed.shown.stats.text("from") == "config") {
    say(fmt::format(
        "the config file of {} has this schedule; remove it there too, or it comes back",
        removed.server->address()));
  }
}

void pause_schedule(Context& context) {
  change_schedule(context, &Client::pause_schedule, "paused", "is paused");
}

void resume_schedule(Context& context) {
  change_schedule(context, &Client::resume_schedule, "resumed", "goes on from its next time");
}

void run_schedule(Context& context) {
  const FoundSchedule found = find_schedule(context);
  const Schedule& schedule = found.shown.schedule;
  const std::optional<PutResult> result = found.server->run_schedule(schedule.name);
  if (!result) {
    throw no_such_schedule(context);
  }
  if (result->outcome == PutResult::Outcome::unknown) {
    throw Failure(
        Exit::unknown,
        fmt::format("{}. The job may or may not have been put; look with `haricot jobs {}`",
                    result->reason, schedule.job.tube));
  }
  if (!result->stored()) {
    throw refusal(*found.server, *result);
  }
  PutReport(context, *found.server, schedule.job).print_id(*result);
}

}  // namespace haricot::command
