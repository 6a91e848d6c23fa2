// `haricot dump`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/output.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/dump_format.hpp"

namespace haricot::command {
namespace {

/// Haricot reports `KEY-ms`. beanstalkd reports only `KEY`, in seconds rounded down, to which
/// `round_up` is added.
Millis time_in(const Stats& stats, const std::string& key, std::uint64_t round_up = 0) {
  return Millis(stats.number(key + "-ms").value_or((figure(stats, key) + round_up) * 1000));
}

DumpedJob to_dumped(WholeJob& whole) {
  const Stats& stats = whole.stats;
  DumpedJob dumped{id_of(stats), client::find_state(stats.text("state")).value_or(State::ready)};
  NewJob& job = dumped.job;
  job.tube = stats.text("tube");
  job.body = std::move(whole.body);
  job.priority = static_cast<std::uint32_t>(figure(stats, "pri"));
  // Rounded up, so that a loaded job never runs before its time.
  job.delay = std::min(time_in(stats, "time-left", 1), protocol::longest_wait);
  job.ttr = time_in(stats, "ttr");
  job.key = stats.text("key");
  std::vector<Setting> unset;
  job.rule = client::parse_settings(stats.text("rule"), unset).rule;
  job.attempts = static_cast<std::uint32_t>(figure(stats, "attempts"));
  job.attempts -= dumped.state == State::reserved && job.attempts > 0 ? 1 : 0;
  job.error = std::move(whole.error);
  return dumped;
}

/// Each job once: by id, and then the buried ones in the order of their burial. Loading them in
/// this order keeps the order in which they are delivered and kicked.
std::vector<JobId> find_ids(Context& context, Client& server, const Tubes& tubes, bool is_busy) {
  // The states are listed in the order in which jobs pass through them, so a job that moves on
  // during the listing is found in a later state. A failed attempt moves a job back, so a busy
  // server is listed twice, which finds most such jobs. A kick does too, and needs no worker, so
  // the buried jobs always come first as well as last.
  std::vector<State> states{State::delayed, State::ready, State::reserved};
  if (server.is_haricot()) {
    states.insert(states.begin(), State::buried);
  }
  if (is_busy && server.is_haricot()) {
    states.insert(states.end(), {State::delayed, State::ready, State::reserved});
  }
  states.push_back(State::buried);
  std::vector<JobId> ids;
  std::vector<JobId> buried;
  for_each_job(context, server, tubes, states, [&](const Stats& job) {
    (job.text("state") == "buried" ? buried : ids).push_back(id_of(job));
  });
  std::ranges::sort(ids);
  ids.insert(ids.end(), buried.begin(), buried.end());
  return ids;
}

/// What is known of a server's tubes before the dump's first line, whose version depends on them.
struct Survey {
  Share share;
  /// Those that have settings or a pause.
  std::vector<DumpedTube> lines{};
  /// Whether workers are at work on any of the tubes.
  bool is_busy = false;
};

Survey survey_tubes(const Context& context, Client& server, const Tubes& tubes) {
  Survey survey{{&server, tubes}};
  for (const std::string& name : tubes) {
    const std::optional<Stats> stats = server.stats_tube(name);
    if (!stats) {
      if (!context.given.tubes.empty()) {
        say(no_such_tube(server, name).what());
      }
      continue;
    }
    survey.is_busy |= count_in(*stats, State::reserved) + figure(*stats, "current-waiting") > 0;
    const std::uint64_t pause = pause_left(*stats);
    DumpedTube tube{name, client::settings_in(*stats), std::chrono::seconds(pause)};
    if (tube.settings != TubeSettings{} || pause > 0) {
      survey.lines.push_back(std::move(tube));
    }
  }
  return survey;
}

void dump_share(Context& context, const Survey& survey) {
  Client& server = *survey.share.server;
  for (const DumpedTube& tube : survey.lines) {
    print(write_dump_line(tube));
  }
  if (survey.is_busy) {
    say(
        fmt::format("{} has workers at work, so jobs may change while they are dumped; stop the "
                    "workers for an exact copy",
                    server.address()));
  }
  const std::vector<JobId> ids = find_ids(context, server, survey.share.tubes, survey.is_busy);
  Progress progress("jobs dumped");
  read_jobs(server, ids, [&](WholeJob& job) {
    if (job.body_is_lost) {
      return context.complain(
          Exit::failure,
          fmt::format(
              "job {} of {} is left out, since its body is lost; delete it for a whole dump",
              job.stats.text("id"), server.address()));
    }
    print(write_dump_line(to_dumped(job)));
    progress.advance();
  });
}

}  // namespace

void dump(Context& context) {
  std::vector<Survey> surveys;
  DumpStart start;
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    for (const DumpedTube& tube :
         surveys.emplace_back(survey_tubes(context, server, tubes)).lines) {
      start.version = std::max(start.version, version_needed(tube));
    }
  });
  print(write_dump_line(start));
  for (const Survey& survey : surveys) {
    context.attempt([&] { dump_share(context, survey); });
  }
  // The end line is left out after an error, so that `load` can tell that jobs may be missing.
  if (context.exit() == Exit::success) {
    print(write_dump_line(DumpEnd{}));
  }
}

}  // namespace haricot::command
