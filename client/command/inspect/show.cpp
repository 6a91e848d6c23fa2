// `haricot show`, for a live or a finished job.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/inspect/job_cells.hpp"
#include "client/newer_commands.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

struct JobWithAttempts : WholeJob {
  /// Nothing from a server that keeps none.
  std::optional<std::vector<Stats>> attempts{};
};

std::optional<WholeJob> read_live_job(Client& server, JobId id) {
  std::optional<WholeJob> job;
  const auto read = [&] {
    job.reset();
    read_jobs(server, {&id, 1}, [&](WholeJob& whole) { job = std::move(whole); });
  };
  read();
  if (job && job->body_is_lost) {
    // It may have been this very look that buried it.
    read();
  }
  return job;
}

std::optional<WholeJob> read_finished_job(Client& server, const Stats& stats) {
  WholeJob job{.stats = stats,
               .error = std::string(stats.text("error")),
               .body_is_lost = stats.text("body-lost") == "true"};
  if (!job.body_is_lost) {
    std::optional<Job> found = server.peek_finished(id_of(stats));
    if (!found) {
      return std::nullopt;
    }
    job.body = std::move(found->body);
  }
  return job;
}

/// It may finish between two of these requests, so the history is asked last.
std::optional<JobWithAttempts> read_whole_job(Client& server, JobId id) {
  std::optional<WholeJob> job = read_live_job(server, id);
  std::optional<ShownJob> shown = client::knows_newer_commands(client::Connection::of(server))
                                      ? server.show_job(id)
                                      : std::nullopt;
  if (!shown) {
    return job ? std::optional(JobWithAttempts{std::move(*job)}) : std::nullopt;
  }
  if (is_finished(shown->job)) {
    job = read_finished_job(server, shown->job);
  } else if (job) {
    job->stats = std::move(shown->job);
  }
  return job ? std::optional(JobWithAttempts{std::move(*job), std::move(shown->attempts)})
             : std::nullopt;
}

void print_title(std::string_view title) {
  print(fmt::format("\n{}\n", styled(title, Style::bold)));
}

void print_block(std::string_view title, std::string_view bytes) {
  print_title(fmt::format("{} ({})", title, count_of(bytes.size(), "byte")));
  print(client::printable(bytes, "\n\t"));
  print(bytes.empty() || bytes.ends_with('\n') ? "" : "\n");
}

void print_figures(const Client& server, const WholeJob& job) {
  const Stats& stats = job.stats;
  Table table(std::vector<Table::Column>(2));
  const auto row = [&](const char* label, Table::Cell value) {
    if (!value.text.empty()) {
      table.add({{label, Style::bold}, std::move(value)});
    }
  };
  row("Job", cell(stats, "id"));
  row("Server", {server.address()});
  row("Tube", cell(stats, "tube"));
  row("Lane", cell(stats, "lane"));
  row("Label", job.body.starts_with(stats.text("label")) ? Table::Cell{} : cell(stats, "label"));
  row("State", state_cell(stats));
  row("Outcome", outcome_cell(stats));
  row("Finished", time_cell(stats, "finished-at"));
  row("Rerun as", rerun_cell(stats));
  row("Time left", time_left_cell(stats));
  row("Worker", cell(stats, "worker"));
  row("Priority", cell(stats, "pri"));
  row("Age", {format_duration(figure(stats, "age"))});
  row("TTR", {format_duration(figure(stats, "ttr"))});
  row("Key", cell(stats, "key"));
  row("Rule", cell(stats, "rule"));
  row("Attempts", attempts_cell(stats));
  row("Cause", cause_cell(stats));
  row("Failed at", time_cell(stats, "failed-at"));
  row("Note", {stats.text("error-is-old") == "true" ? "The error is from an earlier attempt" : ""});
  row("Note", {job.body_is_lost && is_finished(stats) ? "The body was not kept" : ""});
  table.finish();
}

void print_attempts(const std::vector<Stats>& attempts) {
  print_title("Last attempts");
  Table table({{"NO.", true}, {"STARTED"}, {"LENGTH", true}, {"WORKER"}, {"ENDING"}, {"ERROR"}});
  for (const Stats& attempt : attempts) {
    const std::uint64_t start = figure(attempt, "started-at-ms") / 1000;
    table.add({cell(attempt, "number"),
               {start > 0 ? format_time(start) : ""},
               {format_length(figure(attempt, "length-ms"))},
               cell(attempt, "worker"),
               cell(attempt, "ending"),
               {headline(attempt.text("error"))}});
  }
  table.finish();
}

void print_job(const Client& server, const JobWithAttempts& job) {
  print_figures(server, job);
  if (job.attempts && !job.attempts->empty()) {
    print_attempts(*job.attempts);
  }
  if (!job.body_is_lost) {
    print_block("Body", job.body);
  }
  if (!job.error.empty()) {
    print_block("Error", job.error);
  }
}

Record to_record(const Client& server, JobWithAttempts job) {
  Record record = record_of(server, job.stats);
  record.push_back(job.body_is_lost ? Field{"body", {}} : Field{"body", std::move(job.body)});
  set_field(record, {"error", std::move(job.error)});
  if (job.attempts) {
    std::vector<Record> attempts;
    std::ranges::transform(*job.attempts, std::back_inserter(attempts), fields_of);
    record.push_back({"last_attempts", std::move(attempts)});
  }
  return record;
}

void print_body(const WholeJob& job) {
  if (job.body_is_lost) {
    throw Failure(Exit::failure,
                  fmt::format("job {}: {}", job.stats.text("id"),
                              is_finished(job.stats) ? "its body was not kept" : job.error));
  }
  print(output_is_terminal() ? client::printable(job.body, "\n\t") + '\n' : job.body);
}

}  // namespace

void show(Context& context) {
  const JobId id = context.given.ids.front();
  const std::optional<FoundJob> found = find_any_job(context, id);
  if (!found) {
    return;
  }
  std::optional<JobWithAttempts> job = read_whole_job(found->server, id);
  if (!job) {
    throw Failure(Exit::failure, fmt::format("job {} has just been deleted", client::number(id)));
  }
  if (context.given.raw_body) {
    print_body(*job);
  } else if (context.given.json) {
    print(to_json(to_record(found->server, std::move(*job))));
  } else {
    print_job(found->server, *job);
  }
}

}  // namespace haricot::command
