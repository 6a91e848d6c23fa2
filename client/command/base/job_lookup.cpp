#include "client/command/base/job_lookup.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/history.hpp"
#include "client/command/base/output.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {
namespace {

using FoundJobs = std::vector<FoundJob>;

bool has_history(Client& server) {
  return client::knows_newer_commands(client::Connection::of(server));
}

FoundJobs live_jobs_with(Context& context, JobId id) {
  FoundJobs found;
  for (Client& server : context.servers.all()) {
    if (auto stats = server.stats_job(id)) {
      found.push_back({server, std::move(*stats)});
    }
  }
  return found;
}

FoundJobs finished_jobs_with(Context& context, JobId id) {
  FoundJobs found;
  for (Client& server : context.servers.all()) {
    auto shown = has_history(server) ? server.show_job(id) : std::nullopt;
    if (shown && is_finished(shown->job)) {
      found.push_back({server, std::move(shown->job)});
    }
  }
  return found;
}

std::string places_of(const FoundJobs& found) {
  std::string places;
  for (const FoundJob& job : found) {
    places += fmt::format("{}{} (tube {})", places.empty() ? "" : " and ", job.server.address(),
                          job.stats.text("tube"));
  }
  return places;
}

/// `found` is not empty.
std::optional<FoundJob> only_one_of(Context& context, JobId id, FoundJobs found) {
  if (found.size() == 1) {
    return std::move(found.front());
  }
  context.complain(Exit::failure,
                   fmt::format("job {} is ambiguous: there is one on {}; choose with --server",
                               client::number(id), places_of(found)));
  return std::nullopt;
}

std::nullopt_t complain_of_no_trace(Context& context, JobId id) {
  context.complain(Exit::failure, fmt::format("there is no job {}", client::number(id)));
  for (Client& server : context.servers.all()) {
    if (const std::string why = why_no_history(server, every_tube); !why.empty()) {
      say(why);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<FoundJob> find_live_job(Context& context, JobId id) {
  if (FoundJobs live = live_jobs_with(context, id); !live.empty()) {
    return only_one_of(context, id, std::move(live));
  }
  const std::uint64_t number = client::number(id);
  context.complain(Exit::failure,
                   finished_jobs_with(context, id).empty()
                       ? fmt::format("there is no job {}", number)
                       : fmt::format("there is no job {0} any more: it has finished. `haricot show "
                                     "{0}` shows it, and `haricot retry {0} --again` puts it again",
                                     number));
  return std::nullopt;
}

std::optional<FoundJob> find_finished_job(Context& context, JobId id) {
  if (std::ranges::none_of(context.servers.all(), has_history)) {
    require_newer_server(context.servers.all().front(), "history");
  }
  if (FoundJobs finished = finished_jobs_with(context, id); !finished.empty()) {
    return only_one_of(context, id, std::move(finished));
  }
  const FoundJobs live = live_jobs_with(context, id);
  if (live.empty()) {
    return complain_of_no_trace(context, id);
  }
  context.complain(Exit::failure,
                   fmt::format("job {} is {}, and only finished jobs can be put again",
                               client::number(id), live.front().stats.text("state")));
  return std::nullopt;
}

std::optional<FoundJob> find_any_job(Context& context, JobId id) {
  FoundJobs live = live_jobs_with(context, id);
  FoundJobs finished =
      live.empty() || context.has_several_servers() ? finished_jobs_with(context, id) : FoundJobs();
  if (live.empty()) {
    return finished.empty() ? complain_of_no_trace(context, id)
                            : only_one_of(context, id, std::move(finished));
  }
  if (!finished.empty()) {
    say(fmt::format("there is also a finished job {} on {}; choose that with --server",
                    client::number(id), places_of(finished)));
  }
  return only_one_of(context, id, std::move(live));
}

bool is_finished(const Stats& job) {
  return job.text("state") == "finished";
}

}  // namespace haricot::command
