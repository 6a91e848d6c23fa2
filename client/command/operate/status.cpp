// `haricot status`.
#include <thread>

#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

// How many of a tube's lanes are shown: few beside other tubes, and a screenful for one tube.
constexpr std::uint32_t lanes_in_overview = 3;
constexpr std::uint32_t lanes_of_named_tube = 20;
/// --json has the whole name.
constexpr std::size_t lane_column_width = 60;

/// Why none of its ready jobs may go out, in the words of the HTTP API. The server names only the
/// causes that its other figures do not show.
std::string why_held_back(const Stats& tube) {
  if (count_in(tube, State::ready) == 0) {
    return "";
  }
  if (pause_of_all_left(tube) > 0) {
    return "paused_all";
  }
  if (pause_left(tube) > 0) {
    return "paused";
  }
  const bool is_at_limit =
      count_in(tube, State::reserved) >= tube.number("max-reserved").value_or(UINT64_MAX);
  return std::string(is_at_limit ? "max_reserved" : tube.text("held-back"));
}

/// A setting is named as it is typed.
Table::Cell held_back_cell(std::string cause) {
  std::ranges::replace(cause, '_', '-');
  return {std::move(cause), Style::yellow};
}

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
        pause_all(pause_of_all_left(stats)),
        held_back(why_held_back(stats)) {}

  bool has_jobs() const { return ready + delayed + reserved + failed > 0; }

  /// A pause has a column of its own.
  bool is_held_by_setting() const { return !held_back.empty() && pause + pause_all == 0; }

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
  std::string held_back;
  LaneList lanes;
};

Field text_or_null(const char* key, const std::string& text) {
  return text.empty() ? Field{key, {}} : Field{key, text};
}

Record record_of_lane(const Lane& lane) {
  return {text_or_null("lane", lane.name),
          {"jobs", lane.jobs},
          {"ready", lane.ready},
          {"reserved", lane.reserved},
          text_or_null("held_back", lane.held_back)};
}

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
  if (!row.held_back.empty()) {
    record.push_back({"held_back", row.held_back});
  }
  if (row.lanes.count > 0) {
    std::vector<Record> largest;
    std::ranges::transform(row.lanes.lanes, std::back_inserter(largest), record_of_lane);
    record.push_back({"lanes", row.lanes.count});
    record.push_back({"largest_lanes", std::move(largest)});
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

/// 0 for a client that may see the tubes' figures, but not search them.
std::uint64_t count_finished_failures(Client& server, const std::string& tube) {
  try {
    return server.count_jobs({tube, JobScope::failures}).finished;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden) {
      throw;
    }
    return 0;
  }
}

/// The table counts only live jobs, and lacks the tubes that have none.
void note_finished_failures(const Context& context, Client& server, Survey& survey) {
  const std::string tube = context.tube_or_every();
  if (const std::uint64_t count = count_finished_failures(server, tube); count > 0) {
    survey.notes.push_back(fmt::format("the history of {} has {}; see `haricot failed {}--history`",
                                       server.address(), count_of(count, "failed job"),
                                       tube == every_tube ? "" : tube + " "));
  }
}

void survey_tube(Context& context, Client& server, const std::string& tube, Survey& survey) {
  const bool is_named = !context.given.tubes.empty();
  // The server forgets an empty tube. If the user named it, it is shown as a row of zeros.
  const std::optional<Stats> stats = server.stats_tube(tube);
  if (is_named && !stats) {
    survey.notes.emplace_back(no_such_tube(server, tube).what());
  }
  TubeStatus row(server, tube, stats.value_or(Stats{}));
  if (stats && figure(*stats, "current-lanes") > 0) {
    row.lanes = server.list_lanes(tube, is_named ? lanes_of_named_tube : lanes_in_overview)
                    .value_or(LaneList{});
  }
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

void survey_server(Context& context, Client& server, Survey& survey) {
  const Tubes tubes = context.tubes_on(server);
  for (const std::string& tube : tubes) {
    survey_tube(context, server, tube, survey);
  }
  if (!tubes.empty() || context.given.tubes.empty()) {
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

/// False if there is no row.
bool print_tubes(Context& context, const std::vector<TubeStatus>& rows) {
  std::vector<Table::Column> columns{{"SERVER"},        {"TUBE"},           {"READY", true},
                                     {"DELAYED", true}, {"RESERVED", true}, {"FAILED", true},
                                     {"WORKERS", true}, {"WAIT", true},     {"PAUSE", true}};
  // Not an optional column, which only the first rows of a long table could bring out.
  const bool tells_why = std::ranges::any_of(rows, &TubeStatus::is_held_by_setting);
  if (tells_why) {
    columns.push_back({"HELD BACK"});
  }
  Table table(std::move(columns), !context.has_several_servers());
  for (const TubeStatus& row : rows) {
    std::vector<Table::Cell> cells = to_cells(row);
    if (tells_why) {
      cells.push_back(held_back_cell(row.held_back));
    }
    table.add(std::move(cells));
  }
  return table.finish();
}

void add_lanes(Table& table, const TubeStatus& row) {
  using std::to_string;
  std::uint64_t named = 0;
  for (const Lane& lane : row.lanes.lanes) {
    named += lane.name.empty() ? 0 : 1;
    table.add({{row.server->address()},
               {row.tube},
               {lane.name.empty() ? "(no lane)" : client::excerpt(lane.name, lane_column_width)},
               {to_string(lane.jobs)},
               {to_string(lane.ready)},
               {to_string(lane.reserved)},
               held_back_cell(lane.held_back)});
  }
  if (row.lanes.count > named) {
    table.add(
        {{row.server->address()}, {row.tube}, {fmt::format("({} more)", row.lanes.count - named)}});
  }
}

void print_lanes(Context& context, const std::vector<TubeStatus>& rows) {
  if (std::ranges::all_of(rows, [](const TubeStatus& row) { return row.lanes.count == 0; })) {
    return;
  }
  print("\n");
  Table table({{"SERVER"},
               {"TUBE"},
               {"LANE"},
               {"JOBS", true},
               {"READY", true},
               {"RESERVED", true},
               {"HELD BACK"}},
              !context.has_several_servers());
  for (const TubeStatus& row : rows) {
    add_lanes(table, row);
  }
  table.finish();
}

void show_survey(Context& context, const Survey& survey) {
  if (context.given.json) {
    for (const TubeStatus& row : survey.rows) {
      print(to_json(to_record(row)));
    }
  } else if (print_tubes(context, survey.rows)) {
    print_lanes(context, survey.rows);
  } else if (survey.failures.empty()) {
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
