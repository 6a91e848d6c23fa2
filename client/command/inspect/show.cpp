// `haricot show`, for a live or a finished job.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/inspect/job_cells.hpp"
#include "client/newer_commands.hpp"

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

void print_figures(const Client& server, const WholeJob& job) {
  const Stats& stats = job.stats;
  FigureList list;
  list.add("Job", cell(stats, "id"));
  list.add("Server", {server.address()});
  list.add("Tube", cell(stats, "tube"));
  list.add("Lane", cell(stats, "lane"));
  list.add("Label",
           job.body.starts_with(stats.text("label")) ? Table::Cell{} : cell(stats, "label"));
  list.add("State", state_cell(stats));
  list.add("Outcome", outcome_cell(stats));
  list.add("Finished", time_cell(stats, "finished-at"));
  list.add("Rerun as", rerun_cell(stats));
  list.add("Time left", time_left_cell(stats));
  list.add("Expires in", expiry_cell(stats));
  list.add("Group", cell(stats, "group"));
  list.add(still_waits(stats) ? "Waits for" : "Waited for", cell(stats, "wait-for"));
  list.add("Worker", cell(stats, "worker"));
  list.add("Priority", cell(stats, "pri"));
  list.add("Age", {format_duration(figure(stats, "age"))});
  list.add("TTR", {format_duration(figure(stats, "ttr"))});
  list.add("Key", cell(stats, "key"));
  list.add("Rule", cell(stats, "rule"));
  list.add("Attempts", attempts_cell(stats));
  list.add("Cause", cause_cell(stats));
  list.add("Failed at", time_cell(stats, "failed-at"));
  list.add("Note",
           {stats.text("error-is-old") == "true" ? "The error is from an earlier attempt" : ""});
  list.add("Note", {job.body_is_lost && is_finished(stats) ? "The body was not kept" : ""});
  list.finish();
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
  print_raw(job.body);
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
