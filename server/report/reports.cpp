#include "server/report/reports.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fmt/format.h>

#include "protocol/yaml.hpp"
#include "server/engine/engine.hpp"

namespace haricot::server {
namespace {

using protocol::Verb;
using protocol::Yaml;
using storage::Duration;
using storage::JobState;
using storage::Millis;
using storage::Seconds;

template <class Unit>
std::int64_t whole(Duration time) {
  return std::max(time, Duration(0)) / Unit(1);
}

/// A batch of commands sees one instant. Real time has moved on a little, and clients expect a
/// fresh delay of 3 to show 2 left.
Duration time_left(storage::TimePoint deadline, storage::TimePoint now) {
  return deadline - now - Duration(1);
}

const std::string& instance_id() {
  static const std::string id = [] {
    std::random_device random;
    // A letter first and a letter that no number has, so that every parser sees text.
    return fmt::format("h{:07x}{:08x}", random() >> 4, random());
  }();
  return id;
}

void add_census(Yaml& yaml, const storage::Census& census) {
  yaml.number("current-jobs-urgent", census.urgent);
  yaml.number("current-jobs-ready", census.in(JobState::ready));
  yaml.number("current-jobs-reserved", census.in(JobState::reserved));
  yaml.number("current-jobs-delayed", census.in(JobState::delayed));
  yaml.number("current-jobs-buried", census.in(JobState::buried));
}

void add_command_counts(Yaml& yaml, const ServerCounts& counts, Verb first, Verb last) {
  for (const protocol::CommandRow& row : protocol::command_table()) {
    if (row.verb >= first && row.verb <= last) {
      yaml.number(fmt::format("cmd-{}", row.name),
                  counts.commands[static_cast<std::size_t>(row.verb)]);
    }
  }
}

void add_setting(Yaml& yaml, std::string_view key, std::optional<std::uint32_t> value) {
  if (value) {
    yaml.number(key, *value);
  } else {
    yaml.quoted(key, "default");
  }
}

void add_job(Yaml& yaml, const Engine& engine, const storage::Job& job) {
  const storage::TimePoint now = engine.queue().now();
  const storage::JobStatus status = job.status();
  const bool timed = status.state == JobState::delayed || status.state == JobState::reserved;
  const Duration left = timed ? time_left(status.at, now) : Duration(0);
  yaml.number("id", number(job.id()));
  yaml.name("tube", job.tube().name);
  yaml.bare("state", name_of(status.state));
  yaml.number("pri", number(status.priority));
  yaml.number("age", whole<Seconds>(now - job.created()));
  yaml.number("delay", whole<Seconds>(status.delay));
  yaml.number("ttr", whole<Seconds>(job.ttr()));
  yaml.number("time-left", whole<Seconds>(left));
  yaml.number("file", job.place);
  yaml.number("reserves", status.counters.reserves);
  yaml.number("timeouts", status.counters.timeouts);
  yaml.number("releases", status.counters.releases);
  yaml.number("buries", status.counters.buries);
  yaml.number("kicks", status.counters.kicks);

  const storage::Worker* worker = job.holder() != nullptr ? job.holder()->worker : nullptr;
  const bool has_failed = status.failure != storage::Failure::none;
  yaml.number("bytes", job.body().size());
  yaml.number("attempts", status.counters.attempts);
  yaml.number("max-attempts",
              storage::RuleInEffect({job.rule(), &job.tube().settings.rule}).max_attempts());
  yaml.quoted("rule", job.rule() != nullptr ? format_rule(*job.rule()) : "");
  yaml.number("ttr-ms", job.ttr().count());
  yaml.number("time-left-ms", whole<Millis>(left));
  yaml.quoted("key", job.key());
  yaml.quoted("worker", worker != nullptr ? worker->address() : "");
  yaml.quoted("failure", name_of(status.failure));
  yaml.number("failed-at",
              has_failed ? whole<Seconds>(Duration(engine.clock.to_wall(status.failed_at))) : 0);
}

}  // namespace

std::string_view name_of(JobState state) {
  constexpr std::array<std::string_view, 4> names = {"ready", "delayed", "reserved", "buried"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(storage::Failure failure) {
  constexpr std::array<std::string_view, 6> names = {"none",    "failed",     "released",
                                                     "timeout", "disconnect", "buried"};
  return names.at(static_cast<std::size_t>(failure));
}

std::string server_stats(const Engine& engine) {
  const storage::Queue& queue = engine.queue();
  const ServerCounts& counts = engine.counts;
  const binlog::LogFigures log =
      engine.log() != nullptr ? engine.log()->figures() : binlog::LogFigures();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  utsname system{};
  uname(&system);

  Yaml yaml;
  add_census(yaml, queue.census());
  add_command_counts(yaml, counts, Verb::put, Verb::pause_tube);
  yaml.number("job-timeouts", queue.totals().timeouts);
  yaml.number("total-jobs", queue.totals().puts);
  yaml.number("max-job-size", engine.limits().max_job_size);
  yaml.number("current-tubes", queue.tube_count());
  yaml.number("current-connections", counts.connections);
  yaml.number("current-producers", counts.producers);
  yaml.number("current-workers", counts.workers);
  yaml.number("current-waiting", queue.waiting_count());
  yaml.number("total-connections", counts.total_connections);
  yaml.number("pid", getpid());
  yaml.quoted("version", "1.13.0+haricot." HARICOT_VERSION);
  yaml.bare("rusage-utime", fmt::format("{}.{:06}", usage.ru_utime.tv_sec, usage.ru_utime.tv_usec));
  yaml.bare("rusage-stime", fmt::format("{}.{:06}", usage.ru_stime.tv_sec, usage.ru_stime.tv_usec));
  yaml.number("uptime", whole<Seconds>(queue.now() - engine.started()));
  yaml.number("binlog-oldest-index", log.oldest_segment);
  yaml.number("binlog-current-index", log.current_segment);
  yaml.number("binlog-records-migrated", log.records_moved);
  yaml.number("binlog-records-written", log.records_written);
  yaml.number("binlog-max-size", engine.segment_size());
  yaml.bare("draining", engine.draining() ? "true" : "false");
  yaml.bare("id", instance_id());
  yaml.quoted("hostname", system.nodename);
  yaml.quoted("os", system.version);
  yaml.quoted("platform", system.machine);

  add_command_counts(yaml, counts, Verb::configure_tube, protocol::command_table().back().verb);
  yaml.number("current-bytes", queue.census().bytes);
  yaml.number("binlog-bytes", log.file_bytes);
  yaml.number("current-memory", engine.memory_used());
  yaml.number("max-memory", engine.limits().max_memory);
  yaml.number("max-connections", engine.limits().max_connections);
  yaml.number("max-tubes", engine.limits().max_tubes);
  yaml.number("total-refused-puts", counts.refused_puts);
  yaml.number("total-refused-connections", counts.refused_connections);
  yaml.number("total-refused-tubes", counts.refused_tubes);
  return yaml.text();
}

std::string tube_stats(const storage::Queue& queue, const storage::Tube& tube) {
  const storage::TubeSettings& settings = tube.settings;
  const storage::Job* next = tube.first(JobState::ready);
  Yaml yaml;
  yaml.name("name", tube.name);
  add_census(yaml, tube.census);
  yaml.number("total-jobs", tube.totals.puts);
  yaml.number("current-using", tube.users);
  yaml.number("current-watching", tube.watchers.size());
  yaml.number("current-waiting", tube.watchers.count_waiting());
  yaml.number("cmd-delete", tube.totals.deletes);
  yaml.number("cmd-pause-tube", tube.totals.pauses);
  yaml.number("pause", tube.pause.length.count());
  yaml.number("pause-time-left",
              tube.pause.active() ? whole<Seconds>(time_left(tube.pause.until, queue.now())) : 0);

  add_setting(yaml, "max-attempts", settings.rule.max_attempts);
  yaml.quoted("backoff",
              settings.rule.backoff ? format_backoff(*settings.rule.backoff) : "default");
  add_setting(yaml, "jitter", settings.rule.jitter);
  add_setting(yaml, "max-jobs", settings.max_jobs);
  add_setting(yaml, "max-reserved", settings.max_reserved);
  yaml.number("current-bytes", tube.census.bytes);
  yaml.number("next-job-wait", next != nullptr ? whole<Seconds>(queue.now() - next->at()) : 0);
  yaml.number("total-failures", tube.totals.failures);
  yaml.number("total-exhausted", tube.totals.exhausted);
  return yaml.text();
}

std::string job_stats(const Engine& engine, const storage::Job& job) {
  Yaml yaml;
  add_job(yaml, engine, job);
  return yaml.text();
}

std::string job_list(const Engine& engine, const storage::JobPage& page) {
  Yaml yaml;
  yaml.quoted("next", page.next ? std::to_string(*page.next) : "");
  yaml.list("jobs", page.jobs.empty());
  for (const storage::Job* job : page.jobs) {
    yaml.next_map();
    add_job(yaml, engine, *job);
  }
  return yaml.text();
}

std::string tube_list(const storage::Queue& queue) {
  Yaml yaml;
  for (const storage::Tube& tube : queue.tubes()) {
    yaml.entry(tube.name);
  }
  return yaml.text();
}

std::string watch_list(const storage::Client& client) {
  Yaml yaml;
  for (const storage::Tube* tube : client.watches.tubes()) {
    yaml.entry(tube->name);
  }
  return yaml.text();
}

std::string general_help() {
  std::map<std::string_view, std::string_view> summaries;
  for (const protocol::CommandRow& row : protocol::command_table()) {
    summaries[row.name] = row.summary.substr(0, row.summary.find_first_of(".;"));
  }
  std::string text = "Type help <command> for a command's arguments.\r\n";
  for (const auto& entry : summaries) {
    text += fmt::format("{:<21}{}\r\n", entry.first, entry.second);
  }
  return text;
}

std::string command_help(const protocol::CommandRow& row) {
  return fmt::format("{}\r\n{}.\r\n", protocol::usage_of(row), row.summary);
}

}  // namespace haricot::server
