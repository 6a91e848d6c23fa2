// `haricot jobs`, `failed` and `history`.
#include "client/command/base/history.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/inspect/job_cells.hpp"
#include "client/command/inspect/list_ends.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// Room for a class with its namespace. --json and `show` have the whole label.
constexpr std::size_t label_column_width = 60;

/// Unless it was asked for, it goes where the server gives no labels.
Table::Column label_column(const Invocation& given) {
  return {.heading = "LABEL", .is_optional = !given.label};
}

Table::Cell label_cell(const Invocation& given, const Stats& job) {
  return {shows_labels(given) ? client::excerpt(job.text("label"), label_column_width) : ""};
}

/// A timeout has no text of its own, and must not seem to be caused by an earlier error.
Table::Cell error_cell(const Stats& job, std::string_view error) {
  const bool is_marked = job.text("error-is-old") == "true" && output_is_terminal();
  return {(is_marked ? "(earlier attempt) " : "") + headline(error)};
}

std::string whole_error(Client& server, const Stats& job) {
  if (is_finished(job)) {
    const std::optional<ShownJob> shown = server.show_job(id_of(job));
    return std::string((shown ? shown->job : job).text("error"));
  }
  return server.is_haricot() ? server.peek_error(id_of(job)).value_or("") : "";
}

/// A search gives the headline, and a plain listing nothing.
std::string start_of_error(Client& server, const Stats& job) {
  const std::string_view line = job.text("error");
  return line.empty() && !is_finished(job) ? whole_error(server, job) : std::string(line);
}

/// Prints each job as JSON, or adds its row to the table.
class JobList {
 public:
  using Row = std::vector<Table::Cell>;

  JobList(Context& context, Table table) : context_(context), table_(std::move(table)) {}

  JobWalk::Visit adding(const std::function<Row(Client&, const Stats&)>& row_of,
                        const std::function<Record(Client&, const Stats&)>& record = record_of) {
    return [this, row_of, record](Client& server, const Stats& job) {
      is_empty_ = false;
      if (context_.given.json) {
        print(to_json(record(server, job)));
      } else {
        table_.add(row_of(server, job));
      }
    };
  }

  /// False if there was no job.
  bool finish(const JobWalk& walk) {
    table_.finish();
    walk.finish();
    return !is_empty_;
  }

 private:
  Context& context_;
  Table table_;
  bool is_empty_ = true;
};

Record record_with_whole_error(Client& server, const Stats& job) {
  Record record = record_of(server, job);
  set_field(record, {"error", whole_error(server, job)});
  return record;
}

}  // namespace

void jobs(Context& context) {
  const Invocation& given = context.given;
  JobList list(context,
               Table({{"ID", true},
                      {"STATE"},
                      {"PRI", true},
                      {"AGE", true},
                      {"LEFT", true},
                      {"ATTEMPTS", true},
                      {"BYTES", true},
                      {"KEY"},
                      {.heading = "EXPIRES IN", .right_aligned = true, .is_optional = true},
                      {.heading = "GROUP", .is_optional = true},
                      {.heading = "WAITS FOR", .is_optional = true},
                      label_column(given)}));
  JobWalk walk(context);
  walk.each_live(given.states, list.adding([&](Client& /*server*/, const Stats& job) {
    return JobList::Row{cell(job, "id"),     state_cell(job),
                        cell(job, "pri"),    {format_duration(figure(job, "age"))},
                        time_left_cell(job), attempts_cell(job),
                        cell(job, "bytes"),  cell(job, "key"),
                        expiry_cell(job),    cell(job, "group"),
                        awaited_cell(job),   label_cell(given, job)};
  }));
  if (!list.finish(walk)) {
    print_if_complete(context, given.states.size() == 1 ? "No such jobs" : "No jobs");
  }
}

void failed(Context& context) {
  const Invocation& given = context.given;
  JobList list(context, Table({{"SERVER"},
                               {"ID", true},
                               {"TUBE"},
                               {.heading = "STATE", .is_optional = true},
                               {"ATTEMPTS", true},
                               {"CAUSE"},
                               {"FAILED AT"},
                               {.heading = "GROUP", .is_optional = true},
                               {.heading = "WAITS FOR", .is_optional = true},
                               label_column(given),
                               {"ERROR"}},
                              !context.has_several_servers()));
  const auto row_of = [&](Client& server, const Stats& job) {
    return JobList::Row{{server.address()},
                        cell(job, "id"),
                        cell(job, "tube"),
                        given.history ? state_cell(job) : Table::Cell{},
                        attempts_cell(job),
                        cause_cell(job),
                        time_cell(job, is_finished(job) ? "finished-at" : "failed-at"),
                        cell(job, "group"),
                        awaited_cell(job),
                        label_cell(given, job),
                        error_cell(job, start_of_error(server, job))};
  };
  const JobWalk::Visit add = list.adding(row_of, record_with_whole_error);
  JobWalk walk(context);
  walk.each_live({State::buried}, add);
  if (given.history) {
    walk.each_finished(finished_failures(given), add);
  }
  end_failures(context, walk, !list.finish(walk));
}

void history(Context& context) {
  const Invocation& given = context.given;
  JobList list(context, Table({{"SERVER"},
                               {"ID", true},
                               {"TUBE"},
                               {"OUTCOME"},
                               {"ATTEMPTS", true},
                               {"FINISHED AT"},
                               {"RERUN AS", true},
                               label_column(given),
                               {"ERROR"}},
                              !context.has_several_servers()));
  JobWalk walk(context);
  walk.each_finished(given.filter, list.adding([&](Client& server, const Stats& job) {
    return JobList::Row{
        {server.address()}, cell(job, "id"),        cell(job, "tube"),
        outcome_cell(job),  attempts_cell(job),     time_cell(job, "finished-at"),
        rerun_cell(job),    label_cell(given, job), error_cell(job, job.text("error"))};
  }));
  if (!list.finish(walk)) {
    print_if_complete(context, "No finished jobs");
    walk.each_server([&](Client& server) { warn_if_history_is_off(context, server); });
  }
}

}  // namespace haricot::command
