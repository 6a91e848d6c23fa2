// The table of the server's figures.
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fmt/format.h>

#include "server/process/logging.hpp"
#include "server/report/figure_rows.hpp"

namespace haricot::server {
namespace {

using namespace figure;
using protocol::Verb;

const std::string& instance_id() {
  static const std::string id = [] {
    std::random_device random;
    // A letter first and a letter that no number has, so that every parser sees text.
    return fmt::format("h{:07x}{:08x}", random() >> 4, random());
  }();
  return id;
}

std::chrono::microseconds cpu_time(timeval rusage::* kind) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::chrono::seconds((usage.*kind).tv_sec) +
         std::chrono::microseconds((usage.*kind).tv_usec);
}

Text with_six_decimals(std::chrono::microseconds time) {
  return bare(fmt::format("{}.{:06}", time.count() / 1'000'000, time.count() % 1'000'000));
}

Text system_name(auto utsname::* part) {
  utsname system{};
  uname(&system);
  return {system.*part};
}

using Server = const ServerFacts&;

auto uses_of(Verb verb) {
  return [verb](Server s) { return s.counts.commands[static_cast<std::size_t>(verb)]; };
}

Table<ServerFacts> command_keys(Verb first, Verb last) {
  Table<ServerFacts> rows;
  for (const protocol::CommandRow& row : protocol::command_table()) {
    if (row.verb >= first && row.verb <= last) {
      rows.push_back({fmt::format("cmd-{}", row.name), "", {}, uses_of(row.verb)});
    }
  }
  return rows;
}

/// The commands after `help` have a key only once they have been used.
Table<ServerFacts> later_command_keys() {
  Table<ServerFacts> rows = command_keys(Verb::mark, protocol::command_table().back().verb);
  for (Figure<ServerFacts>& row : rows) {
    row.read = [uses = row.read](Server s) {
      return std::get<std::uint64_t>(uses(s)) > 0 ? uses(s) : Unused();
    };
  }
  return rows;
}

Table<ServerFacts> command_metrics() {
  Table<ServerFacts> rows;
  for (const protocol::CommandRow& row : protocol::command_table()) {
    rows.push_back({"",
                    "",
                    {"haricot_commands_total", "Commands run, with the changes made over HTTP",
                     fmt::format(R"(command="{}")", row.name)},
                    uses_of(row.verb)});
  }
  return rows;
}

template <auto member>
Value of_binlog(Server s) {
  return s.storage.has_binlog ? Value(s.storage.*member) : Unused();
}

template <auto member>
Value once_counted(Server s) {
  return s.counts.*member > 0 ? Value(s.counts.*member) : Unused();
}

template <auto member>
Value of_cluster(Server s) {
  const Cluster* cluster = s.context.cluster();
  return cluster != nullptr ? Value(Text{cluster->status().*member}) : Unused();
}

Value if_all_are_seen(Server s, const storage::Histogram& times) {
  return s.sees_all_tubes ? Value(&times) : Unused();
}

Duration total_body_wait(Server s) {
  const std::chrono::duration<double> total(s.queue.bodies().totals().waits.total_seconds());
  return std::chrono::duration_cast<Duration>(total);
}

/// The rows give nothing unless some job is kept, or may be.
Table<ServerFacts> only_with_history(Table<ServerFacts> rows) {
  for (Figure<ServerFacts>& row : rows) {
    row.read = [read = row.read](Server s) {
      const storage::History& history = s.queue.history();
      const bool is_on =
          history.limits().keep > storage::Seconds(0) || s.queue.tubes().with_history() > 0;
      return is_on || !history.empty() ? read(s) : Unused();
    };
  }
  return rows;
}

Table<ServerFacts> only_under_max_disk(Table<ServerFacts> rows) {
  for (Figure<ServerFacts>& row : rows) {
    row.read = [read = row.read](Server s) { return s.storage.max_disk > 0 ? read(s) : Unused(); };
  }
  return rows;
}

// clang-format off
Table<ServerFacts> classic_server_rows() {
  return {
      {"job-timeouts", "", {"haricot_timeouts_total", "Attempts that outlasted their TTR"},
       [](Server s) { return s.queue.totals().timeouts; }},
      {"total-jobs", "totals.puts", {"haricot_puts_total", "Jobs put"},
       [](Server s) { return s.tubes.totals.puts; }},
      {"max-job-size", "max_job_bytes", {}, [](Server s) { return s.context.limits().max_job_size; }},
      {"current-tubes", "tubes", {"haricot_tubes", "Tubes that exist"},
       [](Server s) { return s.tubes.count; }},
      {"current-connections", "connections", {"haricot_connections", "Open connections, HTTP aside"},
       [](Server s) { return s.counts.connections; }},
      {"current-producers", "producers", {"haricot_producers", "Open connections that have put"},
       [](Server s) { return s.counts.producers; }},
      {"current-workers", "workers", {"haricot_workers", "Open connections that have reserved"},
       [](Server s) { return s.counts.workers; }},
      {"current-waiting", "", {"haricot_waiting_workers", "Connections that wait in a reserve"},
       [](Server s) { return s.queue.waiting_count(); }},
      {"total-connections", "",
       {"haricot_accepted_connections_total", "Connections accepted, HTTP aside"},
       [](Server s) { return s.counts.total_connections; }},
      {"pid", "", {}, [](Server) { return static_cast<std::uint64_t>(getpid()); }},
      {"version", "", {}, [](Server) { return Text{"1.13.0+haricot." HARICOT_VERSION}; }},
      {"rusage-utime", "", {}, [](Server) { return with_six_decimals(cpu_time(&rusage::ru_utime)); }},
      {"rusage-stime", "", {}, [](Server) { return with_six_decimals(cpu_time(&rusage::ru_stime)); }},
      {"uptime", "uptime_ms", {}, [](Server s) { return s.queue.now() - s.source.started(); }},
      {"binlog-oldest-index", "", {}, [](Server s) { return count(s.storage.oldest_segment); }},
      {"binlog-current-index", "", {}, [](Server s) { return count(s.storage.current_segment); }},
      {"binlog-records-migrated", "", {}, [](Server s) { return s.storage.records_moved; }},
      {"binlog-records-written", "", {}, [](Server s) { return s.storage.records_written; }},
      {"binlog-max-size", "", {}, [](Server s) { return count(s.storage.segment_size); }},
      {"draining", "", {}, [](Server s) { return bare(s.queue.draining() ? "true" : "false"); }},
      {"id", "", {}, [](Server) { return bare(instance_id()); }},
      {"hostname", "", {}, [](Server) { return system_name(&utsname::nodename); }},
      {"os", "", {}, [](Server) { return system_name(&utsname::version); }},
      {"platform", "", {}, [](Server) { return system_name(&utsname::machine); }},
  };
}

Table<ServerFacts> own_server_rows() {
  constexpr std::string_view refusals = "haricot_refusals_total";
  constexpr std::string_view handovers = "haricot_handovers_total";
  return {
      {"current-bytes", "bytes", {"haricot_body_bytes", "Size of all jobs' bodies"},
       [](Server s) { return s.tubes.census.bytes; }},
      {"binlog-bytes", "", {}, [](Server s) { return s.storage.file_bytes; }},
      {"current-memory", "", {"haricot_memory_used_bytes", "Memory that counts toward --max-memory"},
       [](Server s) { return s.context.memory_used(); }},
      {"max-memory", "", {"haricot_memory_limit_bytes", "The value of --max-memory"},
       [](Server s) { return s.context.limits().max_memory; }},
      {"", "", {"haricot_memory_evictable_bytes", "Used memory that gives way to new jobs"},
       [](Server s) { return s.queue.bodies().evictable() + s.queue.history().footprint(); }},
      {"max-connections", "", {}, [](Server s) { return s.context.limits().max_connections; }},
      {"max-tubes", "", {}, [](Server s) { return s.context.limits().max_tubes; }},
      {"total-refused-puts", "",
       {refusals, "Connections, puts and new tubes refused at a limit", R"(kind="put")"},
       [](Server s) { return s.counts.refused_puts; }},
      {"total-refused-connections", "", {refusals, "", R"(kind="connection")"},
       [](Server s) { return s.counts.refused_connections; }},
      {"total-refused-tubes", "", {refusals, "", R"(kind="tube")"},
       [](Server s) { return s.counts.refused_tubes; }},
      {"total-dropped-log-lines", "dropped_log_lines", {},
       [](Server) { return dropped_log_lines() > 0 ? Value(dropped_log_lines()) : Unused(); }},
      {"cluster-node", "", {}, of_cluster<&ClusterStatus::node>},
      {"cluster-leader", "", {}, of_cluster<&ClusterStatus::leader>},
      {"total-handovers", "", {}, once_counted<&ServerCounts::handovers>},
      {"total-failed-handovers", "", {}, once_counted<&ServerCounts::failed_handovers>},
      {"restoring", "", {},
       [](Server s) { return s.queue.suspension().restoring() ? Value(bare("true")) : Unused(); }},
      {"pause-all", "", {}, [](Server s) { return length_of(s.queue.suspension().pause); }},
      {"pause-all-time-left", "pause_left_ms", {},
       [](Server s) { return rest_of(s.queue.suspension().pause, s.queue.now()); }},
      {"", "", {"haricot_restoring", "1 while a restore is unfinished"},
       [](Server s) { return count(s.queue.suspension().restoring() ? 1 : 0); }},
      {"", "", {"haricot_paused", "1 while all tubes are paused"},
       [](Server s) { return count(s.queue.suspension().pause.active() ? 1 : 0); }},
      // A counter that began at 1 would show no increase.
      {"", "", {"haricot_dropped_log_lines_total", "Log lines that standard error did not take"},
       [](Server) { return dropped_log_lines(); }},
      {"", "", {handovers, "Handovers to a new process", R"(result="done")"},
       [](Server s) { return s.counts.handovers; }},
      {"", "", {handovers, "", R"(result="failed")"},
       [](Server s) { return s.counts.failed_handovers; }},

      {"", "version", {}, [](Server) { return Text{HARICOT_VERSION}; }},
      {"", "instance", {},
       [](Server s) { return Text{fmt::format("{:x}", s.source.started().time_since_epoch().count())}; }},
      {"", "history_failures", {}, [](Server s) { return s.tubes.finished_failures; }},
      {"", "time", {}, [](Server s) { return Date{s.source.clock().to_wall(s.queue.now())}; }},
      {"", "totals.deletes", {"haricot_deletes_total", "Jobs deleted one by one, not flushed"},
       [](Server s) { return s.tubes.totals.deletes; }},
      {"", "totals.failures", {"haricot_failures_total", "Attempts that failed"},
       [](Server s) { return s.tubes.totals.failures; }},
      {"", "totals.exhausted", {"haricot_exhausted_total", "Jobs buried by a failed last attempt"},
       [](Server s) { return s.tubes.totals.exhausted; }},
      {"", "", {"haricot_job_wait_seconds", "Time from ready to reserved"},
       [](Server s) { return if_all_are_seen(s, s.queue.totals().wait_times); }},
      {"", "", {"haricot_job_run_seconds", "Time that a job stayed reserved"},
       [](Server s) { return if_all_are_seen(s, s.queue.totals().run_times); }},

      {"", "", {"haricot_build_info", "Always 1; the label gives the version",
                "version=\"" HARICOT_VERSION "\""},
       [](Server) { return count(1); }},
      {"", "", {"process_start_time_seconds", "When the server started, in Unix time"},
       [](Server s) { return Date{s.source.clock().to_wall(s.source.started())}; }},
      {"", "", {"process_cpu_seconds_total", "User and system time used"},
       [](Server) { return Duration(cpu_time(&rusage::ru_utime) + cpu_time(&rusage::ru_stime)); }},

      {"", "binlog_bytes", {"haricot_binlog_bytes", "Size of the binlog's files"},
       of_binlog<&StorageFigures::file_bytes>},
      {"", "", {"haricot_binlog_live_bytes", "Size of the records still needed"},
       of_binlog<&StorageFigures::live_bytes>},
      {"", "", {"haricot_binlog_written_records_total", "Records written"},
       of_binlog<&StorageFigures::records_written>},
      {"", "", {"haricot_binlog_moved_records_total", "Records that compaction wrote again"},
       of_binlog<&StorageFigures::records_moved>},
      {"", "", {"haricot_binlog_sync_seconds", "Time that a sync took"},
       of_binlog<&StorageFigures::sync_times>},
  };
}

/// YAML has a figure only once it is in use. JSON and the metrics always have it.
Table<ServerFacts> sequence_rows() {
  constexpr std::string_view times = "haricot_schedule_times_total";
  const Table<ServerFacts> of_own_tubes = {
      {"total-expired", "totals.expired", {"haricot_expired_total", "Jobs that outlasted their ttl"},
       [](Server s) { return s.tubes.totals.expired; }},
      {"total-duplicates", "totals.duplicates", {"haricot_duplicates_total", "Puts whose key was taken"},
       [](Server s) { return s.tubes.totals.duplicates; }},
  };
  const Table<ServerFacts> of_all_tubes = {
      {"total-discarded", "totals.discarded", {"haricot_discarded_total", "Buried jobs that outlasted keep-failed"},
       [](Server s) { return s.queue.totals().discarded; }},
      {"current-kept-keys", "kept_keys", {"haricot_kept_keys", "Keys that outlast their jobs"},
       [](Server s) { return s.queue.kept_keys().size(); }},
      {"current-groups", "groups", {"haricot_groups", "Groups with a member or a waiting job"},
       [](Server s) { return s.queue.groups().in_use().size(); }},
      {"current-schedules", "schedules", {"haricot_schedules", "Schedules, paused or not"},
       [](Server s) { return s.queue.schedules().all().size(); }},
      {"total-schedule-runs", "", {times, "Times of schedules that have come", R"(result="put")"},
       [](Server s) { return s.counts.schedule_runs; }},
      {"total-schedule-skips", "", {times, "", R"(result="skipped")"}, [](Server s) { return s.counts.schedule_skips; }},
      {"total-schedule-refusals", "", {times, "", R"(result="refused")"},
       [](Server s) { return s.counts.schedule_refusals; }},
  };
  Table<ServerFacts> rows;
  for (const bool needs_all : {false, true}) {
    for (const Figure<ServerFacts>& row : needs_all ? of_all_tubes : of_own_tubes) {
      const auto read = [needs_all, read = row.read](Server s) { return s.sees_all_tubes || !needs_all ? read(s) : Unused(); };
      rows.push_back({"", row.json, row.metric, read});
      rows.push_back({row.key, "", {}, [read](Server s) {
                        const Value value = read(s);
                        return std::holds_alternative<Unused>(value) ? value : unless_zero(std::get<std::uint64_t>(value));
                      }});
    }
  }
  return rows;
}

Table<ServerFacts> history_rows() {
  return {
      {"history", "history_ms", {}, [](Server s) { return Duration(s.queue.history().limits().keep); }},
      {"max-history", "max_history_bytes", {},
       [](Server s) { return s.queue.history().limits().max_bytes; }},
      {"history-jobs", "history_jobs", {"haricot_history_jobs", "Finished jobs that are kept"},
       [](Server s) { return s.tubes.finished; }},
      {"history-bytes", "history_bytes", {"haricot_history_bytes", "Memory that those take"},
       [](Server s) { return s.sees_all_tubes ? Value(s.queue.history().footprint()) : Unused(); }},
  };
}

Table<ServerFacts> max_disk_rows() {
  return {
      {"max-disk", "max_disk_bytes", {"haricot_binlog_limit_bytes", "The value of --max-disk"},
       [](Server s) { return s.storage.max_disk; }},
      {"current-bytes-in-memory", "bytes_in_memory",
       {"haricot_body_memory_bytes", "Size of the bodies that are in memory"},
       [](Server s) { return s.queue.census().bytes - s.queue.bodies().bytes_on_disk(); }},
      {"current-bytes-on-disk", "bytes_on_disk",
       {"haricot_body_disk_bytes", "Size of the bodies that are only in the binlog"},
       [](Server s) { return s.queue.bodies().bytes_on_disk(); }},
      {"current-memory-evictable", "", {}, [](Server s) { return s.queue.bodies().evictable(); }},
      {"total-body-reads", "body_reads", {"haricot_body_reads_total", "Bodies read back"},
       [](Server s) { return s.queue.bodies().totals().reads; }},
      {"total-body-wait-ms", "body_wait_ms", {}, total_body_wait},
      {"", "", {"haricot_body_wait_seconds", "Time that a client waited for a body to be read"},
       [](Server s) { return &s.queue.bodies().totals().waits; }},
      {"total-lost-bodies", "lost_bodies",
       {"haricot_lost_bodies_total", "Bodies found damaged or unreadable"},
       [](Server s) { return s.queue.totals().lost_bodies; }},
  };
}
// clang-format on

}  // namespace

std::span<const Figure<ServerFacts>> server_figures() {
  static const Table<ServerFacts> table = [] {
    auto rows = census_rows<ServerFacts>("haricot_jobs", "Jobs in all tubes",
                                         [](Server s) { return s.tubes.census; });
    append(rows, command_keys(Verb::put, Verb::pause_tube));
    append(rows, classic_server_rows());
    append(rows, command_keys(Verb::configure_tube, Verb::help));
    append(rows, own_server_rows());
    append(rows, later_command_keys());
    append(rows, only_under_max_disk(max_disk_rows()));
    append(rows, only_with_history(history_rows()));
    append(rows, sequence_rows());
    append(rows, command_metrics());
    return rows;
  }();
  return table;
}

}  // namespace haricot::server
