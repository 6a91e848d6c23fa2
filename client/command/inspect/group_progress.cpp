// `haricot group`. Each server has its own groups, so one name may be shown once for each.
#include <fmt/format.h>

#include "client/command/base/listings.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/inspect/job_cells.hpp"

namespace haricot::command {
namespace {

/// As many as fit a screen below the figures. --limit shows more.
constexpr std::uint64_t usual_holder_limit = 10;

/// The server stops counting for a client that may see only a part of a large group.
Table::Cell count_cell(const Stats& group, std::string_view key) {
  const std::uint64_t count = figure(group, key);
  return {fmt::format("{}{}", count, group.text("partial") == "true" ? "+" : ""),
          key == "buried" && count > 0 ? Style::red : Style::plain};
}

std::string progress_of(const Stats& group) {
  const std::optional<std::uint64_t> done = group.number("done");
  return done ? fmt::format("{} of {}", *done, *done + figure(group, "members")) : "";
}

void print_holders(const std::vector<Stats>& jobs) {
  print_title("Held by");
  Table table({{"ID", true},
               {"TUBE"},
               {"STATE"},
               {"AGE", true},
               {"ATTEMPTS", true},
               {.heading = "CAUSE", .is_optional = true},
               {.heading = "WAITS FOR", .is_optional = true}});
  for (const Stats& job : jobs) {
    table.add({cell(job, "id"),
               cell(job, "tube"),
               state_cell(job),
               {format_duration(figure(job, "age"))},
               attempts_cell(job),
               cause_cell(job),
               awaited_cell(job)});
  }
  table.finish();
}

void print_group(const Client& server, const ShownGroup& shown) {
  const Stats& group = shown.group;
  FigureList list;
  list.add("Group", cell(group, "group"));
  list.add("Server", {server.address()});
  list.add("Done", {progress_of(group)});
  list.add("Ready", count_cell(group, "ready"));
  list.add("Delayed", count_cell(group, "delayed"));
  list.add("Reserved", count_cell(group, "reserved"));
  list.add("Failed", count_cell(group, "buried"));
  list.add("Waiting for it", count_cell(group, "waiting"));
  list.add("Note",
           {group.number("done") ? "" : "It has jobs in tubes that this client may not see"});
  list.finish();
  if (!shown.jobs.empty()) {
    print_holders(shown.jobs);
  }
  if (const std::uint64_t failed = figure(group, "buried"); failed > 0) {
    say(
        fmt::format("the group is held by {}: `haricot retry ID` runs one again, and `haricot "
                    "delete ID` counts it as done",
                    count_of(failed, "failed job")));
  }
}

Record record_of_group(const Client& server, const ShownGroup& shown) {
  Record record = record_of(server, shown.group);
  std::vector<Record> jobs;
  std::ranges::transform(shown.jobs, std::back_inserter(jobs), fields_of);
  record.push_back({"jobs", std::move(jobs)});
  return record;
}

}  // namespace

void show_group(Context& context) {
  const Invocation& given = context.given;
  const auto limit = static_cast<std::uint32_t>(given.limit.value_or(usual_holder_limit));
  std::size_t found = 0;
  for_each_server_with_schedules(context, "a group", [&](Client& server) {
    const std::optional<ShownGroup> shown = server.show_group(given.group, limit);
    if (!shown) {
      return;
    }
    if (given.json) {
      print(to_json(record_of_group(server, *shown)));
    } else {
      print(found > 0 ? "\n" : "");
      print_group(server, *shown);
    }
    ++found;
  });
  if (found > 1) {
    say("the group has jobs on several servers, and a job waits only for those on its own");
  } else if (found == 0 && context.exit() == Exit::success) {
    throw Failure(Exit::failure,
                  fmt::format("there is no group {}; one is forgotten when all its jobs are done, "
                              "and `haricot group` lists the others",
                              given.group));
  }
}

void list_groups(Context& context) {
  Table table({{"SERVER"},
               {"GROUP"},
               {"DONE", true},
               {"READY", true},
               {"DELAYED", true},
               {"RESERVED", true},
               {"FAILED", true},
               {"WAITING", true}},
              !context.has_several_servers());
  for_each_server_with_schedules(context, "listing groups", [&](Client& server) {
    for_each_group(server, [&](const Stats& group) {
      if (context.given.json) {
        return print(to_json(record_of(server, group)));
      }
      table.add({{server.address()},
                 cell(group, "group"),
                 {progress_of(group)},
                 count_cell(group, "ready"),
                 count_cell(group, "delayed"),
                 count_cell(group, "reserved"),
                 count_cell(group, "buried"),
                 count_cell(group, "waiting")});
    });
  });
  if (!table.finish() && !context.given.json && context.exit() == Exit::success) {
    print("No groups.\n");
  }
}

}  // namespace haricot::command
