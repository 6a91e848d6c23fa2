// `haricot jobs`, `failed`, `show` and `stats`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/operate/missing_tubes.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// Keeps a row of `failed` readable. `show` prints the whole error.
constexpr std::size_t error_column_width = 100;

Table::Cell cell(const Stats& stats, std::string_view key) {
  return {std::string(stats.text(key))};
}

Table::Cell state_cell(const Stats& job) {
  return job.text("state") == "buried" ? Table::Cell{"failed", Style::red} : cell(job, "state");
}

/// beanstalkd has no count of attempts, so its count of reserves stands in.
Table::Cell attempts_cell(const Stats& job) {
  const std::uint64_t limit = figure(job, "max-attempts");
  const std::uint64_t attempts = job.number("attempts").value_or(figure(job, "reserves"));
  return {limit > 0 ? fmt::format("{}/{}", attempts, limit) : std::to_string(attempts)};
}

Table::Cell time_left_cell(const Stats& job) {
  const bool is_timed = job.text("state") == "delayed" || job.text("state") == "reserved";
  return {is_timed ? format_duration(figure(job, "time-left")) : ""};
}

Table::Cell cause_cell(const Stats& job) {
  return job.text("failure") == "none" ? Table::Cell{} : cell(job, "failure");
}

Table::Cell failed_at_cell(const Stats& job) {
  const std::uint64_t time = figure(job, "failed-at");
  return {time > 0 ? format_time(time) : ""};
}

std::string first_line(std::string_view text) {
  text = client::trimmed(text);
  return client::excerpt(client::trimmed(text.substr(0, text.find('\n'))), error_column_width);
}

std::string in_tube(const Context& context) {
  return context.given.tubes.empty() ? "" : " in " + context.given.tubes.front();
}

void end_listing(Context& context, Table& table, std::string_view if_empty) {
  if (!table.finish() && !context.given.json && context.exit() == Exit::success) {
    print(fmt::format("{}{}.\n", if_empty, in_tube(context)));
  }
}

void print_block(std::string_view title, std::string_view bytes) {
  print(fmt::format("\n{}\n", styled(fmt::format("{} ({})", title, count_of(bytes.size(), "byte")),
                                     Style::bold)));
  print(client::printable(bytes, "\n\t"));
  print(bytes.empty() || bytes.ends_with('\n') ? "" : "\n");
}

void print_job(const Client& server, const WholeJob& job) {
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
  row("State", state_cell(stats));
  row("Time left", time_left_cell(stats));
  row("Worker", cell(stats, "worker"));
  row("Priority", cell(stats, "pri"));
  row("Age", {format_duration(figure(stats, "age"))});
  row("TTR", {format_duration(figure(stats, "ttr"))});
  row("Key", cell(stats, "key"));
  row("Rule", cell(stats, "rule"));
  row("Attempts", attempts_cell(stats));
  row("Cause", cause_cell(stats));
  row("Failed at", failed_at_cell(stats));
  table.finish();
  if (!job.body_is_lost) {
    print_block("Body", job.body);
  }
  if (!job.error.empty()) {
    print_block("Error", job.error);
  }
}

void print_stats(Context& context, const Client& server, const Stats& stats) {
  if (context.given.json) {
    return print(to_json(record_of(server, stats)));
  }
  Table table(std::vector<Table::Column>(2));
  table.add({{"server", Style::bold}, {server.address(), Style::bold}});
  for (const auto& entry : stats.entries) {
    table.add({{entry.first}, {entry.second}});
  }
  table.finish();
}

}  // namespace

void jobs(Context& context) {
  Table table({{"ID", true},
               {"STATE"},
               {"PRI", true},
               {"AGE", true},
               {"LEFT", true},
               {"ATTEMPTS", true},
               {"BYTES", true},
               {"KEY"}});
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    warn_of_missing_tubes(context, server, tubes);
    for_each_job(context, server, tubes, context.given.states, [&](const Stats& job) {
      if (context.given.json) {
        return print(to_json(record_of(server, job)));
      }
      table.add({cell(job, "id"),
                 state_cell(job),
                 cell(job, "pri"),
                 {format_duration(figure(job, "age"))},
                 time_left_cell(job),
                 attempts_cell(job),
                 cell(job, "bytes"),
                 cell(job, "key")});
    });
  });
  end_listing(context, table, context.given.states.size() == 1 ? "No such jobs" : "No jobs");
}

void failed(Context& context) {
  Table table(
      {{"SERVER"}, {"ID", true}, {"TUBE"}, {"ATTEMPTS", true}, {"CAUSE"}, {"FAILED AT"}, {"ERROR"}},
      !context.has_several_servers());
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    warn_of_missing_tubes(context, server, tubes);
    for_each_job(context, server, tubes, {State::buried}, [&](const Stats& job) {
      const std::string error =
          server.is_haricot() ? server.peek_error(id_of(job)).value_or("") : "";
      if (context.given.json) {
        Record record = record_of(server, job);
        record.push_back({"error", error});
        return print(to_json(record));
      }
      table.add({{server.address()},
                 cell(job, "id"),
                 cell(job, "tube"),
                 attempts_cell(job),
                 cause_cell(job),
                 failed_at_cell(job),
                 {first_line(error)}});
    });
  });
  end_listing(context, table, "No failed jobs");
}

void show(Context& context) {
  const JobId id = context.given.ids.front();
  const std::optional<FoundJob> found = context.find_job(id);
  if (!found) {
    return;
  }
  std::optional<WholeJob> job;
  const auto read = [&] {
    job.reset();
    read_jobs(found->server, {&id, 1}, [&](WholeJob& whole) { job = std::move(whole); });
  };
  read();
  if (job && job->body_is_lost) {
    // It may have been this very look that buried it.
    read();
  }
  if (!job) {
    throw Failure(Exit::failure, fmt::format("job {} has just been deleted", client::number(id)));
  }
  if (context.given.raw_body && job->body_is_lost) {
    throw Failure(Exit::failure, fmt::format("job {}: {}", client::number(id), job->error));
  }
  if (context.given.raw_body) {
    print(::isatty(STDOUT_FILENO) == 1 ? client::printable(job->body, "\n\t") + '\n' : job->body);
  } else if (context.given.json) {
    Record record = record_of(found->server, job->stats);
    record.push_back(job->body_is_lost ? Field{"body", {}} : Field{"body", std::move(job->body)});
    record.push_back({"error", std::move(job->error)});
    print(to_json(record));
  } else {
    print_job(found->server, *job);
  }
}

void stats(Context& context) {
  if (!context.given.tubes.empty()) {
    const std::string& tube = context.given.tubes.front();
    Client& server = context.servers.for_tube(tube);
    const std::optional<Stats> figures = server.stats_tube(tube);
    return figures ? print_stats(context, server, *figures) : throw no_such_tube(server, tube);
  }
  bool is_first = true;
  context.for_each_server([&](Client& server) {
    const Stats figures = server.stats();
    print(std::exchange(is_first, false) || context.given.json ? "" : "\n");
    print_stats(context, server, figures);
  });
}

}  // namespace haricot::command
