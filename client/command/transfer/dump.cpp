// `haricot dump`.
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/listings.hpp"
#include "client/command/base/output.hpp"
#include "client/command/base/settings.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/dump_format.hpp"
#include "client/command/transfer/missing_members.hpp"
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
  if (const std::optional<std::uint64_t> millis = stats.number("expires-in-ms")) {
    job.expires_in = std::min(Millis(*millis), protocol::longest_wait);
  }
  job.group = stats.text("group");
  // A job that has ended its wait, or was started by hand, must not wait again.
  job.wait_for = still_waits(stats) ? stats.text("wait-for") : "";
  return dumped;
}

/// What is known of a server's share before the dump's first line, whose version depends on them.
struct Survey {
  Share share;
  std::vector<Pattern> patterns{};
  /// Those that have settings of their own, or a pause.
  std::vector<DumpedTube> lines{};
  std::set<std::string, std::less<>> ordered_tubes{};
  /// The patterns from which the tubes have settings.
  std::set<std::string> patterns_in_effect{};
  /// In the order of the dump.
  std::vector<JobId> ids{};
  MissingMembers missing{};
  /// By name.
  std::vector<std::string> schedules{};
  /// It may be `every_tube`.
  Tubes tubes_with_keys{};
  bool needs_newest_version = false;
  /// Whether workers are at work on any of the tubes.
  bool is_busy = false;
};

void survey_jobs(Context& context, Survey& survey) {
  Client& server = *survey.share.server;
  if (survey.is_busy) {
    say(
        fmt::format("{} has workers at work, so jobs may change while they are dumped; stop the "
                    "workers for an exact copy",
                    server.address()));
  }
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
  DumpOrder order;
  for_each_job(context, server, survey.share.tubes, states, [&](const Stats& job) {
    order.add(job, survey.ordered_tubes.contains(job.text("tube")));
    survey.needs_newest_version |=
        job.number("expires-in-ms") || !job.text("group").empty() || still_waits(job);
  });
  survey.missing.find(context, survey.share, order.awaited_groups());
  survey.ids = std::move(order).ids();
}

void survey_schedules_and_keys(const Context& context, Survey& survey) {
  Client& server = *survey.share.server;
  const Tubes& tubes = survey.share.tubes;
  // A schedule or a kept key may be of a tube that is empty, and so is not listed.
  const bool takes_all = context.given.tubes.empty() && !context.given.patterns;
  if ((tubes.empty() && !takes_all) || !has_schedules(server)) {
    return;
  }
  for_each_schedule(server, [&](const ShownSchedule& shown) {
    if (takes_all || std::ranges::binary_search(tubes, shown.schedule.job.tube)) {
      survey.schedules.push_back(shown.schedule.name);
    }
  });
  for (const std::string& tube : takes_all ? Tubes{every_tube} : tubes) {
    for_each_kept_key(server, tube, [&](const KeptKey& /*first*/) {
      survey.tubes_with_keys.push_back(tube);
      return false;
    });
  }
  survey.needs_newest_version |= !survey.schedules.empty() || !survey.tubes_with_keys.empty();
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
  if (!survey.share.tubes.empty()) {
    survey_jobs(context, survey);
  }
  survey_schedules_and_keys(context, survey);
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
  // A job may have been given a lane or an expiry since the survey. Dumps can be joined, so another
  // one begins.
  if (!newer_keys_in(dumped.job).empty() && start.version < newest_dump_version) {
    start.version = newest_dump_version;
    print(write_dump_line(DumpEnd{}) + write_dump_line(start));
  }
  print(write_dump_line(dumped));
}

void dump_jobs(Context& context, Survey& survey, DumpStart& start) {
  Client& server = *survey.share.server;
  Progress progress("jobs dumped");
  std::uint64_t lacking = 0;
  std::string group;
  read_jobs(server, survey.ids, [&](WholeJob& job) {
    if (job.body_is_lost) {
      survey.missing.add(job.stats);
      return context.complain(
          Exit::failure,
          fmt::format("job {} of {} is left out, since its body is lost; for a whole dump, give it "
                      "a new one with `haricot edit`, or delete it",
                      job.stats.text("id"), server.address()));
    }
    DumpedJob dumped = to_dumped(job);
    dumped.lacks_members = survey.missing.has_before(dumped.job.wait_for, dumped.id);
    if (dumped.lacks_members && lacking++ == 0) {
      group = dumped.job.wait_for;
    }
    dump_job(dumped, start);
    progress.advance();
  });
  if (lacking > 0) {
    say(
        fmt::format("{} of {} will be loaded as failed, for waiting on jobs that the dump lacks, "
                    "such as those of the group {}; dump all of a group's tubes together",
                    count_of(lacking, "job"), server.address(), group));
  }
}

void dump_schedules(const Survey& survey) {
  Client& server = *survey.share.server;
  for (const std::string& name : survey.schedules) {
    // Read again with its body, since it may have been replaced or removed since the survey.
    std::optional<ShownSchedule> shown = server.show_schedule(name);
    std::optional<std::string> body = server.peek_schedule(name);
    if (shown && body) {
      shown->schedule.job.body = std::move(*body);
      print(write_dump_line(shown->schedule));
    }
  }
}

/// Jobs come before schedules, whose jobs could otherwise join a group or take a key in mid-load.
/// They come before kept keys so that a job that is deleted in mid-dump is not taken for a
/// duplicate.
void dump_share(Context& context, Survey& survey, DumpStart& start) {
  for (const DumpedTube& tube : survey.lines) {
    print(write_dump_line(tube));
  }
  if (!survey.ids.empty()) {
    dump_jobs(context, survey, start);
  }
  for (const std::string& tube : survey.tubes_with_keys) {
    for_each_kept_key(*survey.share.server, tube, [](const KeptKey& kept) {
      if (kept.time_left.count() > 0) {
        print(write_dump_line(kept));
      }
      return true;
    });
  }
  dump_schedules(survey);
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
  for (Survey& survey : surveys) {
    context.attempt([&] { dump_share(context, survey, start); });
  }
  // The end line is left out after an error, so that `load` can tell that jobs may be missing.
  if (context.exit() == Exit::success) {
    print(write_dump_line(DumpEnd{}));
  }
}

}  // namespace haricot::command
