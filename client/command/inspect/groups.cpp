// `haricot failed --group-by`. Each server counts its own groups, and they are merged here.
#include <map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/inspect/job_walk.hpp"
#include "client/command/inspect/list_ends.hpp"

namespace haricot::command {
namespace {

/// As many as fit a few screens. --limit shows more.
constexpr std::uint64_t usual_group_limit = 100;

struct MergedGroup {
  JobGroup group;
  /// Of its latest job.
  std::string server;
};

using GroupsByKey = std::map<std::string, MergedGroup>;

void merge(GroupsByKey& groups, const Client& server, JobGroup group) {
  const auto [place, is_new] = groups.try_emplace(group.key, MergedGroup{group, server.address()});
  if (is_new) {
    return;
  }
  MergedGroup& merged = place->second;
  if (group.last_at > merged.group.last_at) {
    std::swap(group, merged.group);
    merged.server = server.address();
  }
  merged.group.count += group.count;
  merged.group.finished += group.finished;
  merged.group.first_at = std::min(merged.group.first_at, group.first_at);
}

std::vector<MergedGroup> largest_of(GroupsByKey groups, std::uint64_t most) {
  std::vector<MergedGroup> largest;
  for (auto& entry : groups) {
    largest.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(largest, std::greater(),
                           [](const MergedGroup& merged) { return merged.group.count; });
  largest.resize(std::min<std::uint64_t>(largest.size(), most));
  return largest;
}

std::uint64_t unix_seconds(std::chrono::sys_seconds time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

Record to_record(const MergedGroup& merged) {
  const JobGroup& group = merged.group;
  return {{"key", group.key},
          {"count", group.count},
          {"finished", group.finished},
          {"first_at", unix_seconds(group.first_at)},
          {"last_at", unix_seconds(group.last_at)},
          {"server", merged.server},
          {"id", client::number(group.id)},
          {"tube", group.tube},
          {"error", group.error}};
}

std::string heading_for(const std::string& group_by) {
  if (group_by.starts_with('/')) {
    return "VALUE";
  }
  std::string heading = group_by == "error" ? "reason" : group_by;
  std::ranges::transform(heading, heading.begin(), [](char c) { return c - 'a' + 'A'; });
  return heading;
}

void print_groups(Context& context, const std::vector<MergedGroup>& groups) {
  const std::string heading = heading_for(context.given.group_by);
  Table table({{"COUNT", true},
               {.heading = "FINISHED", .right_aligned = true, .is_optional = true},
               {"FIRST"},
               {"LAST"},
               {.heading = "SERVER", .is_optional = true},
               {"LATEST", true},
               {heading}});
  const auto time = [](std::chrono::sys_seconds moment) {
    return Table::Cell{unix_seconds(moment) > 0 ? format_time(unix_seconds(moment)) : ""};
  };
  for (const MergedGroup& merged : groups) {
    const JobGroup& group = merged.group;
    // The key is never cut short, so that it can be passed to --reason.
    table.add({{std::to_string(group.count)},
               {context.given.history ? std::to_string(group.finished) : ""},
               time(group.first_at),
               time(group.last_at),
               {context.has_several_servers() ? merged.server : ""},
               {std::to_string(client::number(group.id))},
               {group.key}});
  }
  table.finish();
}

}  // namespace

void group_failures(Context& context) {
  const Invocation& given = context.given;
  const JobSelection selection{context.tube_or_every(),
                               given.history ? JobScope::failures : JobScope::buried, given.filter};
  GroupsByKey merged;
  std::uint64_t unlisted = 0;
  std::uint64_t too_large = 0;
  JobWalk walk(context);
  walk.each_server([&](Client& server) {
    // All that it will give, since a group that is small here may be large on another server.
    JobCount count = server.count_jobs(selection, given.group_by, client::max_page_size);
    unlisted += count.count;
    too_large += count.too_large;
    for (JobGroup& group : count.groups) {
      merge(merged, server, std::move(group));
    }
  });
  const auto groups = largest_of(std::move(merged), given.limit.value_or(usual_group_limit));
  for (const MergedGroup& each : groups) {
    unlisted -= std::min(unlisted, each.group.count);
    print(given.json ? to_json(to_record(each)) : "");
  }
  if (!given.json) {
    print_groups(context, groups);
  }
  if (unlisted > 0) {
    say(fmt::format("not counted here: {} in smaller groups; --limit shows up to {} groups",
                    count_of(unlisted, "failed job"), client::max_page_size));
  }
  warn_of_unread_bodies(too_large);
  end_failures(context, walk, groups.empty());
}

}  // namespace haricot::command
