// `haricot dump`.
#include <deque>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/output.hpp"
#include "client/command/base/settings.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/dump_format.hpp"
#include "client/newer_commands.hpp"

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
  job.lane = stats.text("lane");
  std::vector<Setting> unset;
  job.rule = client::parse_settings(stats.text("rule"), unset).rule;
  job.attempts = static_cast<std::uint32_t>(figure(stats, "attempts"));
  job.attempts -= dumped.state == State::reserved && job.attempts > 0 ? 1 : 0;
  job.error = std::move(whole.error);
  return dumped;
}

/// What is known of a server's tubes before the dump's first line, whose version depends on them.
struct Survey {
  Share share;
  std::vector<Pattern> patterns{};
  /// Those that have settings of their own, or a pause.
  std::vector<DumpedTube> lines{};
  std::set<std::string, std::less<>> ordered_tubes{};
  /// The patterns from which the tubes have settings.
  std::set<std::string> patterns_in_effect{};
  bool needs_newest_version = false;
  /// Whether workers are at work on any of the tubes.
  bool is_busy = false;
};

/// Each job once: by id, or in an ordered tube by place, and then the buried ones in the order of
/// their burial. Loading them in this order keeps the order in which they are delivered and kicked.
std::vector<JobId> find_ids(Context& context, const Survey& survey) {
  Client& server = *survey.share.server;
  // The states are listed in the order in which jobs pass through them, so a job that moves on
  // during the listing is found in a later state. A failed attempt moves a job back, so a busy
  // server is listed twice, which finds most such jobs. A kick does too, and needs no worker, so
  // the buried jobs always come first as well as last.
  std::vector<State> states{State::delayed, State::ready, State::reserved};
  if (server.is_haricot()) {
    states.insert(states.begin(), State::buried);
  }
  if (survey.is_busy && server.is_haricot()) {
    states.insert(states.end(), {State::delayed, State::ready, State::reserved});
  }
  states.push_back(State::buried);
  // Places and ids. The server takes both from one sequence, so they can be compared.
  std::deque<std::pair<std::uint64_t, JobId>> placed;
  std::vector<JobId> buried;
  for_each_job(context, server, survey.share.tubes, states, [&](const Stats& job) {
    if (job.text("state") == "buried") {
      return buried.push_back(id_of(job));
    }
    const bool is_ordered = survey.ordered_tubes.contains(job.text("tube"));
    placed.emplace_back(figure(job, is_ordered && job.number("place") ? "place" : "id"),
                        id_of(job));
  });
  std::ranges::sort(placed);
  std::vector<JobId> ids;
  ids.reserve(placed.size() + buried.size());
  for (const auto& job : placed) {
    ids.push_back(job.second);
  }
  ids.insert(ids.end(), buried.begin(), buried.end());
  return ids;
}

void survey_tube(const std::string& name, const Stats& stats, bool knows_patterns, Survey& survey) {
  survey.is_busy |= count_in(stats, State::reserved) + figure(stats, "current-waiting") > 0;
  const ShownSettings settings = knows_patterns ? survey.share.server->show_settings(name)
                                                : ShownSettings{.own = client::settings_in(stats)};
  for (const SettingSource& source : settings.sources) {
    if (source.from != name) {
      survey.patterns_in_effect.insert(source.from);
    }
  }
  if (settings.in_effect.ordered.value_or(false)) {
    survey.ordered_tubes.insert(name);
  }
  survey.needs_newest_version |=
      figure(stats, "current-lanes") > 0 || !newer_keys_in(settings.own).empty();
  if (const std::uint64_t pause = pause_left(stats); settings.own != TubeSettings{} || pause > 0) {
    survey.lines.push_back({name, settings.own, std::chrono::seconds(pause)});
  }
}

/// A pattern reaches beyond the tubes that are named, so it goes with those only on request.
Survey survey_share(Context& context, Client& server) {
  const Invocation& given = context.given;
  Survey survey{{&server, given.patterns ? context.share_of(server) : context.tubes_on(server)}};
  std::ranges::sort(survey.share.tubes);
  if (given.patterns || given.tubes.empty()) {
    survey.patterns = patterns_of(server);
    survey.needs_newest_version = !survey.patterns.empty();
  }
  const bool knows_patterns =
      !survey.share.tubes.empty() && client::knows_patterns(client::Connection::of(server));
  for (const std::string& name : survey.share.tubes) {
    if (const std::optional<Stats> stats = server.stats_tube(name)) {
      survey_tube(name, *stats, knows_patterns, survey);
    } else if (!given.tubes.empty()) {
      say(no_such_tube(server, name).what());
    }
  }
  return survey;
}

/// Each pattern once, since `load` sends it to every server.
void dump_patterns(const Context& context, const std::vector<Survey>& surveys) {
  std::map<std::string, const TubeSettings*> written;
  std::set<std::string> left_out;
  for (const Survey& survey : surveys) {
    for (const Pattern& pattern : survey.patterns) {
      const auto [first, is_new] = written.emplace(pattern.name, &pattern.settings);
      if (is_new) {
        print(write_dump_line(pattern));
      } else if (*first->second != pattern.settings) {
        say(fmt::format("the pattern {} has other settings on {}, which are left out", pattern.name,
                        survey.share.server->address()));
      }
    }
    left_out.insert(survey.patterns_in_effect.begin(), survey.patterns_in_effect.end());
  }
  std::erase_if(left_out, [&](const std::string& name) { return written.contains(name); });
  if (!left_out.empty()) {
    const bool was_asked = context.given.patterns || context.given.tubes.empty();
    say(fmt::format(
        "the dump lacks the settings that its tubes have from {}; {}", fmt::join(left_out, ", "),
        was_asked ? "this client's access rule hides such a pattern" : "add --patterns for those"));
  }
}

void dump_job(const DumpedJob& dumped, DumpStart& start) {
  // The first lane may have come since the survey. Dumps can be joined, so another one begins.
  if (!dumped.job.lane.empty() && start.version < newest_dump_version) {
    start.version = newest_dump_version;
    print(write_dump_line(DumpEnd{}) + write_dump_line(start));
  }
  print(write_dump_line(dumped));
}

void dump_share(Context& context, const Survey& survey, DumpStart& start) {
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
  const std::vector<JobId> ids = find_ids(context, survey);
  Progress progress("jobs dumped");
  read_jobs(server, ids, [&](WholeJob& job) {
    if (job.body_is_lost) {
      return context.complain(
          Exit::failure,
          fmt::format(
              "job {} of {} is left out, since its body is lost; delete it for a whole dump",
              job.stats.text("id"), server.address()));
    }
    dump_job(to_dumped(job), start);
    progress.advance();
  });
}

}  // namespace

void dump(Context& context) {
  std::vector<Survey> surveys;
  context.for_each_server(
      [&](Client& server) { surveys.push_back(survey_share(context, server)); });
  DumpStart start;
  if (std::ranges::any_of(surveys, &Survey::needs_newest_version)) {
    start.version = newest_dump_version;
  }
  print(write_dump_line(start));
  dump_patterns(context, surveys);
  for (const Survey& survey : surveys) {
    if (!survey.share.tubes.empty()) {
      context.attempt([&] { dump_share(context, survey, start); });
    }
  }
  // The end line is left out after an error, so that `load` can tell that jobs may be missing.
  if (context.exit() == Exit::success) {
    print(write_dump_line(DumpEnd{}));
  }
}

}  // namespace haricot::command
