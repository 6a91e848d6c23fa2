#include "server/http/metrics.hpp"

#include <ctime>

#include <fmt/format.h>

#include "server/http/exchange.hpp"
#include "server/report/reports.hpp"

namespace haricot::server::http {
namespace {

using storage::JobState;
using storage::TimePoint;
using storage::Tube;

double seconds(storage::Duration time) {
  return std::chrono::duration<double>(time).count();
}

/// No label needs escaping: the only ones that come from outside are tubes' names, which can hold
/// no quote, backslash or line break.
class Exposition {
 public:
  std::string text;

  /// Opens a metric. Its type follows from its name unless given.
  void family(std::string_view name, std::string_view help, std::string_view type = {}) {
    name_ = name;
    type = !type.empty() ? type : name.ends_with("_total") ? "counter" : "gauge";
    add("# HELP {0} {1}.\n# TYPE {0} {2}\n", name, help, type);
  }

  void single(std::string_view name, std::string_view help, auto value) {
    family(name, help);
    add("{} {}\n", name, value);
  }

  void sample(std::string_view label, std::string_view label_value, auto value) {
    add("{}{{{}=\"{}\"}} {}\n", name_, label, label_value, value);
  }

  void sample(const Tube& tube, auto value) { sample("tube", tube.name, value); }

  void sample(const Tube& tube, JobState state) {
    add("{}{{tube=\"{}\",state=\"{}\"}} {}\n", name_, tube.name, name_of(state),
        tube.census.in(state));
  }

  void histogram(std::string_view name, std::string_view help, const storage::Histogram& times) {
    family(name, help, "histogram");
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < storage::Histogram::bounds.size(); ++i) {
      const storage::Duration bound = storage::Histogram::bounds[i];
      count += times.in_bucket(i);
      add("{}_bucket{{le=\"{}\"}} {}\n", name,
          bound == storage::Duration::max() ? "+Inf" : fmt::to_string(seconds(bound)), count);
    }
    add("{0}_sum {1}\n{0}_count {2}\n", name, times.total_seconds(), count);
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::memory_buffer line;
    fmt::format_to(fmt::appender(line), format, std::forward<Values>(values)...);
    text.append(line.data(), line.size());
  }

  std::string_view name_;
};

void add_jobs(Exposition& out, const storage::Queue& queue) {
  const storage::QueueTotals& totals = queue.totals();
  out.family("haricot_jobs", "Jobs in all tubes");
  for (const JobState state : storage::job_states) {
    out.sample("state", name_of(state), queue.census().in(state));
  }
  out.single("haricot_body_bytes", "Size of all jobs' bodies", queue.census().bytes);
  out.single("haricot_tubes", "Tubes that exist", queue.tube_count());
  out.single("haricot_puts_total", "Jobs put", totals.puts);
  out.single("haricot_deletes_total", "Jobs deleted one by one, not flushed", totals.deletes);
  out.single("haricot_failures_total", "Attempts that failed", totals.failures);
  out.single("haricot_timeouts_total", "Attempts that outlasted their TTR", totals.timeouts);
  out.single("haricot_exhausted_total", "Jobs buried by a failed last attempt", totals.exhausted);
  out.histogram("haricot_job_wait_seconds", "Time from ready to reserved", totals.wait_times);
  out.histogram("haricot_job_run_seconds", "Time that a job stayed reserved", totals.run_times);
}

void add_clients(Exposition& out, const Engine& engine) {
  const ServerCounts& counts = engine.counts;
  out.single("haricot_connections", "Open connections, HTTP aside", counts.connections);
  out.single("haricot_producers", "Open connections that have put", counts.producers);
  out.single("haricot_workers", "Open connections that have reserved", counts.workers);
  out.single("haricot_waiting_workers", "Connections that wait in a reserve",
             engine.queue().waiting_count());
  out.single("haricot_accepted_connections_total", "Connections accepted, HTTP aside",
             counts.total_connections);
  out.family("haricot_commands_total", "Commands run, with the changes made over HTTP");
  for (const protocol::CommandRow& row : protocol::command_table()) {
    out.sample("command", row.name, counts.commands[static_cast<std::size_t>(row.verb)]);
  }
  out.family("haricot_refusals_total", "Connections, puts and new tubes refused at a limit");
  out.sample("kind", "connection", counts.refused_connections);
  out.sample("kind", "put", counts.refused_puts);
  out.sample("kind", "tube", counts.refused_tubes);
}

void add_process(Exposition& out, const Engine& engine) {
  out.family("haricot_build_info", "Always 1; the label gives the version");
  out.sample("version", HARICOT_VERSION, 1);
  out.single("process_start_time_seconds", "When the server started, in Unix time",
             engine.clock.to_wall(engine.started()) / 1'000'000'000);
  out.single("process_cpu_seconds_total", "User and system time used",
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  out.single("haricot_memory_used_bytes", "Memory that counts toward --max-memory",
             engine.memory_used());
  out.single("haricot_memory_limit_bytes", "The value of --max-memory", engine.limits().max_memory);
  const std::optional<Problem> obstacle = obstacle_to_puts(engine);
  out.family("haricot_refusing_puts", "1 for the reason that /readyz gives, otherwise 0");
  for (const Fault& reason : {fault::draining, fault::out_of_memory, fault::disk_full}) {
    out.sample("reason", reason.code, obstacle && obstacle->fault.code == reason.code ? 1 : 0);
  }
}

void add_binlog(Exposition& out, const Engine& engine) {
  const binlog::LogFigures log = engine.log()->figures();
  out.single("haricot_binlog_bytes", "Size of the binlog's files", log.file_bytes);
  out.single("haricot_binlog_live_bytes", "Size of the records still needed", log.live_bytes);
  out.single("haricot_binlog_written_records_total", "Records written", log.records_written);
  out.single("haricot_binlog_moved_records_total", "Records that compaction wrote again",
             log.records_moved);
  out.histogram("haricot_binlog_sync_seconds", "Time that a sync took", engine.sync_times);
}

struct TubeFamily {
  std::string_view name;
  std::string_view help;
  void (*write)(Exposition&, const Tube&, TimePoint now);
};

template <auto total>
void write_total(Exposition& out, const Tube& tube, TimePoint /*now*/) {
  out.sample(tube, tube.totals.*total);
}

constexpr auto tube_families = std::to_array<TubeFamily>({
    {"haricot_tube_jobs", "Jobs in the tube",
     [](Exposition& out, const Tube& tube, TimePoint) {
       for (const JobState state : storage::job_states) {
         out.sample(tube, state);
       }
     }},
    {"haricot_tube_body_bytes", "Size of the bodies of the tube's jobs",
     [](Exposition& out, const Tube& tube, TimePoint) { out.sample(tube, tube.census.bytes); }},
    {"haricot_tube_next_job_wait_seconds", "How long the next job has been ready; 0 without one",
     [](Exposition& out, const Tube& tube, TimePoint now) {
       const storage::Job* next = tube.first(JobState::ready);
       out.sample(tube, next != nullptr ? seconds(now - next->at()) : 0.0);
     }},
    {"haricot_tube_watchers", "Connections that watch the tube",
     [](Exposition& out, const Tube& tube, TimePoint) { out.sample(tube, tube.watchers.size()); }},
    {"haricot_tube_paused", "1 while the tube is paused",
     [](Exposition& out, const Tube& tube, TimePoint) {
       out.sample(tube, tube.pause.active() ? 1 : 0);
     }},
    {"haricot_tube_puts_total", "Jobs put", write_total<&storage::TubeTotals::puts>},
    {"haricot_tube_deletes_total", "Jobs deleted one by one, not flushed",
     write_total<&storage::TubeTotals::deletes>},
    {"haricot_tube_failures_total", "Attempts that failed",
     write_total<&storage::TubeTotals::failures>},
    {"haricot_tube_exhausted_total", "Jobs buried by a failed last attempt",
     write_total<&storage::TubeTotals::exhausted>},
});

/// The format wants all samples of a metric together, so the tubes are walked once for each.
class Scrape {
 public:
  Scrape(const Engine& engine, bool with_tubes)
      : queue_(&engine.queue()),
        families_(tube_families.data(), with_tubes ? tube_families.size() : 0) {
    add_process(out_, engine);
    add_jobs(out_, engine.queue());
    add_clients(out_, engine);
    if (engine.log() != nullptr) {
      add_binlog(out_, engine);
    }
  }

  std::string_view operator()() {
    if (std::exchange(begun_, true)) {
      out_.text.clear();
    }
    while (!families_.empty() && out_.text.size() < slice_size) {
      const TubeFamily& family = families_.front();
      if (last_tube_.empty()) {
        out_.family(family.name, family.help);
      }
      const bool at_end = queue_->visit_tubes(last_tube_, [&](const Tube& tube) {
        family.write(out_, tube, queue_->now());
        return out_.text.size() < slice_size;
      });
      if (at_end) {
        families_ = families_.subspan(1);
        last_tube_.clear();
      }
    }
    return out_.text;
  }

 private:
  const storage::Queue* queue_;
  /// Those that are not finished.
  std::span<const TubeFamily> families_;
  std::string last_tube_;
  Exposition out_;
  bool begun_ = false;
};

}  // namespace

Body scrape(const Engine& engine, bool with_tubes) {
  return {std::nullopt, Scrape(engine, with_tubes)};
}

}  // namespace haricot::server::http
