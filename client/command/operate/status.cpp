// `haricot status`.
#include <thread>

#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"

namespace haricot::command {
namespace {

struct TubeStatus {
  TubeStatus(const Client& where, std::string name, const Stats& stats)
      : server(&where),
        tube(std::move(name)),
        ready(count_in(stats, State::ready)),
        delayed(count_in(stats, State::delayed)),
        reserved(count_in(stats, State::reserved)),
        failed(count_in(stats, State::buried)),
        // Producers also watch `default`, so its watchers are no count of workers.
        workers(tube == "default" ? figure(stats, "current-waiting") + reserved
                                  : figure(stats, "current-watching")),
        wait(stats.number("next-job-wait")),
        pause(pause_left(stats)),
        pause_all(pause_of_all_left(stats)) {}

  bool has_jobs() const { return ready + delayed + reserved + failed > 0; }

  const Client* server;
  std::string tube;
  std::uint64_t ready;
  std::uint64_t delayed;
  std::uint64_t reserved;
  std::uint64_t failed;
  std::uint64_t workers;
  /// How long the next job has waited. beanstalkd does not report it.
  std::optional<std::uint64_t> wait;
  std::uint64_t pause;
  std::uint64_t pause_all;
};

Record to_record(const TubeStatus& row) {
  Record record{{"server", row.server->address()},
                {"tube", row.tube},
                {"ready", row.ready},
                {"delayed", row.delayed},
                {"reserved", row.reserved},
                {"failed", row.failed},
                {"workers", row.workers},
                row.wait ? Field{"wait", *row.wait} : Field{"wait", {}},
                {"pause", row.pause}};
  if (row.pause_all > 0) {
    record.push_back({"pause_all", row.pause_all});
  }
  return record;
}

Table::Cell pause_cell(const TubeStatus& row) {
  if (row.pause_all > row.pause) {
    return {"all", Style::yellow};
  }
  return row.pause > 0 ? Table::Cell{format_duration(row.pause), Style::yellow} : Table::Cell{};
}

std::vector<Table::Cell> to_cells(const TubeStatus& row) {
  using std::to_string;
  return {
      {row.server->address()},
      {row.tube},
      {to_string(row.ready)},
      {to_string(row.delayed)},
      {to_string(row.reserved)},
      {to_string(row.failed), row.failed > 0 ? Style::red : Style::plain},
      {to_string(row.workers), row.ready > 0 && row.workers == 0 ? Style::yellow : Style::plain},
      {row.wait && row.ready > 0 ? format_duration(*row.wait) : ""},
      pause_cell(row)};
}

/// All that one refresh shows. Notes and failures are kept to be printed after the table, because
/// `--watch` clears the screen just before it.
struct Survey {
  std::vector<TubeStatus> rows;
  std::vector<std::string> notes;
  std::vector<Failure> failures;
};

/// The table counts only live jobs, and lacks the tubes that have none.
void note_finished_failures(const Context& context, Client& server, Survey& survey) {
  const std::string tube = context.tube_or_every();
  if (const std::uint64_t count = server.count_jobs({tube, JobScope::failures}).finished;
      count > 0) {
    survey.notes.push_back(fmt::format("the history of {} has {}; see `haricot failed {}--history`",
                                       server.address(), count_of(count, "failed job"),
                                       tube == every_tube ? "" : tube + " "));
  }
}

void survey_server(Context& context, Client& server, Survey& survey) {
  const bool is_named = !context.given.tubes.empty();
  const Tubes tubes = context.tubes_on(server);
  for (const std::string& tube : tubes) {
    // The server forgets an empty tube. If the user named it, it is shown as a row of zeros.
    const std::optional<Stats> stats = server.stats_tube(tube);
    if (is_named && !stats) {
      survey.notes.emplace_back(no_such_tube(server, tube).what());
    }
    TubeStatus row(server, tube, stats.value_or(Stats{}));
    if (const Client& home = context.servers.for_tube(tube); &home != &server && row.has_jobs()) {
      survey.notes.push_back(
          fmt::format("tube {} belongs on {}, so its jobs on {} get no worker; "
                      "move them with dump and load",
                      tube, home.address(), server.address()));
    }
    if (is_named || tube != "default" || row.has_jobs() || row.workers + row.pause > 0) {
      survey.rows.push_back(std::move(row));
    }
  }
  if (!tubes.empty()) {
    const Stats stats = server.stats();
    std::ranges::move(holdups(server, stats), std::back_inserter(survey.notes));
    if (figure(stats, "history-jobs") > 0 && output_is_terminal() && !context.given.json) {
      note_finished_failures(context, server, survey);
    }
  }
}

Survey take_survey(Context& context) {
  Survey survey;
  for (Client& server : context.servers.all()) {
    try {
      survey_server(context, server, survey);
    } catch (const Error& error) {
      survey.failures.push_back(explain(error));
    }
  }
  // Advice to move jobs would be wrong, and harmful, for a list that has one cluster twice.
  if (std::ranges::count(survey.failures, Exit::usage, &Failure::exit) > 0) {
    survey.notes.clear();
  }
  std::ranges::stable_sort(survey.rows, {}, &TubeStatus::tube);
  return survey;
}

void show_survey(Context& context, const Survey& survey) {
  Table table({{"SERVER"},
               {"TUBE"},
               {"READY", true},
               {"DELAYED", true},
               {"RESERVED", true},
               {"FAILED", true},
               {"WORKERS", true},
               {"WAIT", true},
               {"PAUSE", true}},
              !context.has_several_servers());
  for (const TubeStatus& row : survey.rows) {
    context.given.json ? print(to_json(to_record(row))) : table.add(to_cells(row));
  }
  if (!table.finish() && !context.given.json && survey.failures.empty()) {
    print("No jobs and no workers.\n");
  }
  std::ranges::for_each(survey.notes, say);
  for (const Failure& failure : survey.failures) {
    context.complain(failure);
  }
}

}  // namespace

void status(Context& context) {
  if (!context.given.watch) {
    return show_survey(context, take_survey(context));
  }
  while (true) {
    const Survey survey = take_survey(context);
    if (!context.given.json) {
      print(::isatty(STDOUT_FILENO) == 1 ? "\x1b[H\x1b[J" : "\n");
      print(format_time(unix_now()) + '\n');
    }
    show_survey(context, survey);
    flush_output();
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace haricot::command
