// The workloads of a backlog that is ten times as large as `--max-memory`.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <future>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

constexpr std::size_t backlog_body_size = 4096;
constexpr Clients backlog_producers{.role = Role::producer, .connections = 4, .depth = 64};
constexpr Clients backlog_takers{.role = Role::taker, .connections = 4, .depth = 64};

/// With a floor, so that a small --scale leaves the server room to work.
std::vector<std::string> memory_flags(const Trial& trial, std::size_t max_memory) {
  if (trial.is_all_in_memory) {
    return {};
  }
  return {"--max-disk=1T",
          fmt::format("--max-memory={}", std::max<std::size_t>(max_memory, 4 << 20))};
}

std::size_t max_memory_of(const Trial& trial) {
  return trial.size * backlog_body_size / 10;
}

/// Calls `act` with a descriptor of each file. Compaction may remove one meanwhile.
void for_each_file(const Server& server, const std::function<void(int)>& act) {
  std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(server.binlog()),
                                           {});
  std::ranges::sort(paths);
  for (const std::filesystem::path& path : paths) {
    if (const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
      act(Descriptor(file).get());
    }
  }
}

Seconds read_plainly(const Server& server) {
  std::vector<char> buffer(1 << 20);
  drop_from_page_cache(server);
  const auto began = Clock::now();
  for_each_file(server, [&](int file) {
    while (checked(::read(file, buffer.data(), buffer.size()), "read") > 0) {
    }
  });
  return Clock::now() - began;
}

struct Backlog {
  explicit Backlog(const Trial& given, const std::string& preload = {})
      : trial(given), server(start_for_backlog(trial, max_memory_of(trial), preload)) {}

  Sample fill() {
    load.add(backlog_producers);
    const Sample sample = load.put(trial.size);
    load.disconnect();
    return sample;
  }

  Sample drain(const std::function<bool()>& done = [] { return false; }) {
    load.add(backlog_takers);
    return load.take(trial.size, done);
  }

  const Trial& trial;
  Server server;
  Load load{server, backlog_body_size};
};

/// With so little memory, a start leaves every body on disk.
double bytes_for_each_job(Backlog& backlog, double when_empty) {
  if (!backlog.trial.is_all_in_memory) {
    backlog.server.restart(backlog.trial.size, {"--max-memory=1M"});
  }
  return (backlog.server.resident_bytes() - when_empty) / static_cast<double>(backlog.trial.size);
}

Sample fill_restart_and_drain(const Trial& trial) {
  Backlog backlog(trial);
  Server& server = backlog.server;
  const auto jobs = static_cast<double>(trial.size);
  const double when_empty = server.resident_bytes();
  Sample sample{.fill_rate = backlog.fill().jobs_per_second};
  const double written = server.bytes_written();
  const double peak = server.peak_resident_bytes();
  sample.bytes_each = bytes_for_each_job(backlog, when_empty);
  sample.read_rate = jobs / read_plainly(server).count();

  server.restart(trial.size, memory_flags(trial, max_memory_of(trial)));
  drop_from_page_cache(server);
  sample.jobs_per_second = backlog.drain().jobs_per_second;
  // No server could drain faster than the disk gives the files.
  sample.drain_rate = trial.is_all_in_memory ? std::min(sample.jobs_per_second, sample.read_rate)
                                             : sample.jobs_per_second;
  sample.peak_resident = std::max(peak, server.peak_resident_bytes());
  sample.written_per_byte = (written + server.bytes_written()) / (jobs * backlog_body_size);
  return sample;
}

Sample drain_at_random(const Trial& trial) {
  Backlog backlog(trial);
  backlog.load.scatter_priorities();
  backlog.fill();
  drop_from_page_cache(backlog.server);
  return backlog.drain();
}

Sample cost_of_backlog(const Trial& trial) {
  Backlog backlog(trial);
  const double filling = backlog.fill().cpu_per_job;
  drop_from_page_cache(backlog.server);
  return {.cpu_per_job = filling + backlog.drain().cpu_per_job};
}

Sample stall_by_backlog(const Trial& trial) {
  Backlog backlog(trial);
  const double in_fill = worst_wait_beside(backlog.server, [&] { backlog.fill(); });
  drop_from_page_cache(backlog.server);
  return {.worst = worst_wait_beside(backlog.server, [&] { backlog.drain(); }),
          .worst_in_fill = in_fill};
}

// The whole backlog would take minutes, so this drains for five times the length of a round.
Sample stall_by_slow_reads(const Trial& trial) {
  Backlog backlog(trial, SLOW_READS);
  backlog.fill();
  drop_from_page_cache(backlog.server);
  const auto end = Clock::now() + 5 * trial.time;
  const double worst =
      worst_wait_beside(backlog.server, [&] { backlog.drain([&] { return Clock::now() > end; }); });
  if (!trial.is_all_in_memory &&
      backlog.server.connect().call("stats").count("total-body-wait-ms") < 50) {
    throw std::runtime_error("no worker has met a slow read; raise --seconds");
  }
  return {.worst = worst};
}

constexpr Workload on_disk(std::string_view name, std::string_view title, Figure figure,
                           Sample (*run)(const Trial&)) {
  // 2.5 GiB.
  constexpr std::size_t jobs = 655'360;
  return {name, title, figure, run, jobs, Contrast::disk};
}

constexpr std::string_view whole_cycle = "Filling, restarting and draining";

constexpr std::array disk_table{
    on_disk("disk-fill", "Filling with {} jobs of 4 KiB",
            {"jobs/s", &Sample::fill_rate, Unit::count}, fill_restart_and_drain),
    on_disk("disk-drain", "Draining them in order", throughput, fill_restart_and_drain),
    on_disk("disk-read", "A plain read of the files", {"jobs/s", &Sample::read_rate, Unit::count},
            fill_restart_and_drain),
    on_disk("disk-drain-bound", "Draining, against the lesser of those two",
            {"jobs/s", &Sample::drain_rate, Unit::count}, fill_restart_and_drain),
    on_disk("disk-random", "Draining at random priorities", throughput, drain_at_random),
    on_disk("disk-peak", whole_cycle, {"peak resident bytes", &Sample::peak_resident, Unit::count},
            fill_restart_and_drain),
    on_disk("disk-written", whole_cycle,
            {"bytes written for each byte put", &Sample::written_per_byte, Unit::count},
            fill_restart_and_drain),
    on_disk("disk-each", "Waiting jobs, with no body in the cache",
            {"resident bytes each", &Sample::bytes_each, Unit::count}, fill_restart_and_drain),
    on_disk("disk-stall-fill", "Filling",
            {"worst wait on another tube", &Sample::worst_in_fill, Unit::time}, stall_by_backlog),
    on_disk("disk-stall", "Draining", {"worst wait on another tube", &Sample::worst, Unit::time},
            stall_by_backlog),
    on_disk("disk-stall-slow", "Draining, with each read slowed by 50 ms",
            {"worst wait on another tube", &Sample::worst, Unit::time}, stall_by_slow_reads),
    growth("disk-cost", "--max-disk, filling and draining {} jobs", cpu_per_job, cost_of_backlog,
           65'536),
};

}  // namespace

Server start_for_backlog(const Trial& trial, std::size_t max_memory, const std::string& preload) {
  return {trial.machine, trial.program, Durability::binlog, memory_flags(trial, max_memory),
          preload};
}

void drop_from_page_cache(const Server& server) {
  for_each_file(server, [](int file) {
    checked(::fdatasync(file), "fdatasync");
    ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  });
}

double worst_wait_beside(const Server& server, const std::function<void()>& work) {
  Connection client = server.connect();
  client.call("use other").expect("USING other");
  client.call("watch other").expect("WATCHING 2");
  client.call("ignore default").expect("WATCHING 1");
  std::atomic<bool> is_over = false;
  auto worst = std::async(std::launch::async, [&] {
    Histogram round_trips;
    const auto timed = [&](const std::string& command) {
      const auto sent = Clock::now();
      const Reply reply = client.call(command);
      round_trips.add(Clock::now() - sent);
      return reply;
    };
    const std::string put = "put 0 0 60 100\r\n" + std::string(100, 'x');
    while (!is_over) {
      const std::uint64_t id = timed(put).number_after("INSERTED ");
      timed("reserve").expect(fmt::format("RESERVED {} 100", id));
      timed(fmt::format("delete {}", id)).expect("DELETED");
    }
    return round_trips.worst().count();
  });
  try {
    work();
  } catch (...) {
    is_over = true;
    throw;
  }
  is_over = true;
  return worst.get();
}

std::span<const Workload> disk_workloads() {
  return disk_table;
}

}  // namespace haricot::bench
