#include "client/schedule_words.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/text.hpp"
#include "haricot/error.hpp"
#include "protocol/cron.hpp"
#include "protocol/options.hpp"

namespace haricot::client {
namespace {

[[noreturn]] void reject_schedule(const std::string& message) {
  throw Error(Error::Kind::bad_argument, message);
}

std::string cron_options(const Schedule& schedule) {
  const auto parsed = protocol::parse_cron(schedule.cron);
  if (const auto* fault = std::get_if<protocol::CronFault>(&parsed)) {
    reject_schedule(fault->message);
  }
  const std::string options =
      " cron=" + protocol::percent_encoded(std::get<protocol::Cron>(parsed).text);
  const std::string_view zone = trimmed(schedule.time_zone);
  if (!zone.empty() && !protocol::is_key(zone)) {
    reject_schedule(quoted(zone) + " is no time zone: use a name such as Europe/Paris");
  }
  return zone.empty() ? options : fmt::format("{} tz={}", options, zone);
}

std::string every_option(const Schedule& schedule) {
  require(schedule.time_zone.empty(),
          "a time zone goes with a cron expression; `every` counts from 1970 in UTC");
  require(checked_time(schedule.every) >= protocol::shortest_period,
          "a schedule's `every` must be 100ms or more");
  return " every=" + protocol::format_seconds(schedule.every);
}

/// Without its tube and its body.
NewJob job_with(std::string_view words) {
  const protocol::ParsedOptions parsed =
      protocol::parse_options(words, protocol::option::of_scheduled_job);
  if (!parsed.bad_word.empty()) {
    reject_schedule("schedule with the unknown option " + quoted(parsed.bad_word));
  }
  const protocol::Options& options = parsed.options;
  std::vector<Setting> unset;
  NewJob job{
      .priority = options.pri,
      .delay = options.delay,
      .ttr = options.ttr,
      .key = std::string(options.key),
      .rule = parse_settings(protocol::format_rule(options.settings.values.rule), unset).rule,
      .lane = options.lane,
      .ttl = options.ttl,
      .group = std::string(options.group),
      .wait_for = std::string(options.wait_for)};
  if (options.on_duplicate) {
    job.on_duplicate = static_cast<OnDuplicate>(*options.on_duplicate);
  }
  return job;
}

}  // namespace

std::string_view name_of(Schedule::Missed missed) {
  return missed == Schedule::Missed::skip ? "skip" : "once";
}

std::optional<Schedule::Missed> find_missed(std::string_view name) {
  for (const auto missed : {Schedule::Missed::once, Schedule::Missed::skip}) {
    if (protocol::is_word(name, name_of(missed))) {
      return missed;
    }
  }
  return std::nullopt;
}

std::string_view checked_schedule_name(std::string_view name) {
  if (!protocol::is_tube_name(name)) {
    reject_schedule(quoted(name) +
                    " is no schedule's name: use 1 to 200 letters, digits and -+/;.$_(), not "
                    "starting with -");
  }
  return name;
}

std::string add_schedule_line(const Schedule& schedule, std::string_view used) {
  const NewJob& job = schedule.job;
  require(!job.buried && job.attempts == 0 && job.error.empty() && !job.expires_in &&
              !job.ignores_key_by,
          "a schedule puts new jobs, so its job can have none of the members that restore one");
  require(schedule.cron.empty() != (schedule.every.count() == 0),
          "a schedule needs either a cron expression or an `every` of 100ms or more");
  check(job, used);
  std::string line =
      fmt::format("add-schedule {} {}{}", checked_schedule_name(schedule.name), job.body.size(),
                  schedule.cron.empty() ? every_option(schedule) : cron_options(schedule));
  line += schedule.missed == Schedule::Missed::skip ? " missed=skip" : "";
  line += schedule.overlap ? "" : " overlap=false";
  line += schedule.paused ? " paused=true" : "";
  append_job_options(line, job, job.tube.empty() ? used : job.tube);
  check_length(line, "the schedule's name, times, tube and options are too long together");
  return line;
}

Schedule schedule_in(const Stats& stats) {
  Schedule schedule{.name = std::string(stats.text("name")),
                    .job = job_with(stats.text("options")),
                    .cron = std::string(stats.text("cron")),
                    .time_zone = std::string(stats.text("tz")),
                    .every = std::chrono::milliseconds(stats.number("every-ms").value_or(0)),
                    .missed = find_missed(stats.text("missed")).value_or(Schedule::Missed::once),
                    .overlap = stats.text("overlap") != "false",
                    .paused = stats.text("paused") == "true"};
  schedule.job.tube = stats.text("tube");
  return schedule;
}

}  // namespace haricot::client
