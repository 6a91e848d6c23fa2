#include "client/command/cli/put_commands.hpp"

#include "client/arguments.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/schedule_words.hpp"
#include "protocol/options.hpp"

namespace haricot::command {
namespace {

/// An empty value is refused, since it would mean that the option was not given.
void declare_text(Grammar& grammar, const char* name, const char* type, const char* noun,
                  std::string& field, const char* help) {
  grammar.value(name, type, help, [noun, &field](Text text) {
    if (text.empty()) {
      reject(text, noun);
    }
    field = text;
  });
}

void declare_tube_and_body(Grammar& grammar) {
  grammar.tube("The tube to put into")->required();
  grammar.value("BODY", "", "The body; without it, stdin",
                [&](Text text) { grammar.given.body = text; });
}

void declare_job_options(Grammar& grammar) {
  NewJob& job = grammar.given.job;
  grammar.value("--pri", "N", "Lower goes first [1024]",
                [&](Text text) { job.priority = to_number<std::uint32_t>(text); });
  grammar.time("--delay", job.delay, "Wait this long before it is ready [0]");
  grammar.time("--ttr", job.ttr, "Take it back from a worker that is silent this long [60]");
  grammar.value("--ttl", "TIME", "Expire this long after its delay; 0 is never [the tube's]",
                [&](Text text) { job.ttl = to_time(text); });
  declare_text(grammar, "--key", "KEY", "a key", job.key,
               "Add nothing while the tube has a job with this key");
  grammar.value("--on-duplicate", "ignore|replace",
                "replace gives the job with that key this body [the tube's]", [&](Text text) {
                  job.on_duplicate = client::find_on_duplicate(to_word(text));
                  if (!job.on_duplicate) {
                    reject(text, "ignore or replace");
                  }
                });
  declare_text(grammar, "--lane", "LANE", "a lane", job.lane,
               "Take turns with the tube's other lanes [the tube's lane-by]");
  declare_text(grammar, "--group", "GROUP", "a group's name", job.group, "Join this group");
  declare_text(grammar, "--wait-for", "GROUP", "a group's name", job.wait_for,
               "Wait until the jobs that are now in this group are done");
  grammar.rule(job.rule, "Fail for good after N attempts; 0 is no limit",
               "none, linear:TIME, steps:TIME,TIME,... or exponential:BASE[:CAP]");
}

void finish_put(Grammar& grammar) {
  grammar.take_literal_body();
  if (grammar.given.lines && (grammar.given.body || !grammar.given.job.key.empty())) {
    throw Failure(Exit::usage, "--lines makes many jobs from stdin, so it takes no BODY or --key");
  }
  client::check(grammar.given.job, grammar.given.tubes.front());
}

void declare_schedule_name(Grammar& grammar, const char* help = "The schedule") {
  grammar
      .value("NAME", "", help,
             [&](Text text) {
               grammar.given.schedule.name = client::checked_schedule_name(client::trimmed(text));
             })
      ->required();
}

void finish_schedule(Grammar& grammar) {
  grammar.take_literal_body();
  Schedule schedule = grammar.given.schedule;
  if (schedule.cron.empty() == (schedule.every.count() == 0)) {
    throw Failure(Exit::usage,
                  "give either --cron or --every, as in --cron '30 2 * * *' or --every 5m");
  }
  if (schedule.cron.empty() && !schedule.time_zone.empty()) {
    throw Failure(Exit::usage,
                  "--tz goes with --cron; the times of --every count from 1970 in UTC");
  }
  schedule.job = grammar.given.job;
  // This checks the rest, before stdin is read or a server is asked.
  client::add_schedule_line(schedule, grammar.given.tubes.front());
}

void declare_timing(Grammar& grammar) {
  Schedule& schedule = grammar.given.schedule;
  declare_text(grammar, "--cron", "EXPR", "a cron expression", schedule.cron,
               "Minute, hour, day of month, month and day of week, or such as @daily");
  declare_text(grammar, "--tz", "ZONE", "a time zone", schedule.time_zone,
               "The time zone of --cron, such as Europe/Paris [UTC]");
  grammar.value("--every", "TIME", "Instead, at each multiple of this time", [&](Text text) {
    schedule.every = to_time(text);
    if (schedule.every < protocol::shortest_period) {
      reject(text, "a time of 100ms or more");
    }
  });
  grammar.value("--missed", "once|skip", "Times missed while down give one job, or none [once]",
                [&](Text text) {
                  const auto missed = client::find_missed(to_word(text));
                  if (!missed) {
                    reject(text, "once or skip");
                  }
                  schedule.missed = *missed;
                });
  grammar.flag("--no-overlap", schedule.overlap, "Skip a time while the last job is unfinished",
               false);
}

}  // namespace

void declare_put(Grammar& grammar) {
  grammar.command("put", put, "Add a job, or one for each line, and print the ids",
                  "  haricot put emails ada@example.com --delay 5m\n"
                  "  haricot put images --key photo-7 < photo.jpg\n"
                  "  haricot put emails --lines --group launch < addresses.txt\n"
                  "  haricot put reports 'launch is sent' --wait-for launch --ttl 1d",
                  [&] { finish_put(grammar); });
  declare_tube_and_body(grammar);
  grammar.flag("--lines", grammar.given.lines, "Make a job of each line that is not blank");
  declare_job_options(grammar);
}

void declare_schedules(Grammar& grammar) {
  grammar.command_with_actions("schedule", "Have the server put a job at set times",
                               "  haricot schedule add poll feeds poll --every 5m\n"
                               "  haricot schedule list");

  grammar.action(
      "add", add_schedule, "Add or replace a schedule, and print its next times",
      "  haricot schedule add nightly reports build --cron '30 2 * * mon-fri' --tz Europe/Paris\n"
      "  haricot schedule add poll feeds --every 5m --no-overlap --ttl 4m < feeds.json",
      [&] { finish_schedule(grammar); });
  declare_schedule_name(grammar, "The schedule; adding the same again changes nothing");
  declare_tube_and_body(grammar);
  declare_timing(grammar);
  declare_job_options(grammar);

  grammar.action("list", list_schedules, "List the schedules, with their last and next times",
                 "  haricot schedule list\n  haricot schedule list reports --json");
  grammar.tube("Only those that put into this tube");

  grammar.action("show", show_schedule, "Show a schedule with its options, times and body",
                 "  haricot schedule show nightly");
  declare_schedule_name(grammar);
  grammar.flag("--body", grammar.given.raw_body,
               "Print only the body; byte for byte, except to a terminal");

  grammar.action("remove", remove_schedule, "Remove a schedule, and leave its jobs",
                 "  haricot schedule remove nightly");
  declare_schedule_name(grammar);

  grammar.action("pause", pause_schedule, "Have a schedule put no jobs until it is resumed",
                 "  haricot schedule pause nightly");
  declare_schedule_name(grammar);

  grammar.action("resume", resume_schedule, "Have a paused schedule go on from its next time",
                 "  haricot schedule resume nightly");
  declare_schedule_name(grammar);

  grammar.action("run", run_schedule, "Put a schedule's job now, and print its id",
                 "  haricot schedule run nightly");
  declare_schedule_name(grammar);
}

}  // namespace haricot::command
