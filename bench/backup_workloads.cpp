// The workloads of `haricot backup` and `haricot restore`: how long other clients wait, how long
// each takes, and how the memory of both sides changes with ten times the jobs.
#include <array>

#include <fmt/format.h>

#include "bench/command.hpp"
#include "bench/load.hpp"

namespace haricot::bench {
namespace {

// A server with a backlog, and a place for its backup.
struct Original {
  explicit Original(const Trial& trial)
      : server(trial.start(Durability::binlog)), folder(trial.machine.folder) {
    put_ready_backlog(server, trial.size);
  }

  Server server;
  Folder folder;
  std::string file = folder / "queue.backup";
};

void check_restored(const Trial& trial, const Server& server) {
  if (server.connect().call("stats-tube backlog").count("current-jobs-ready") != trial.size) {
    throw std::runtime_error("the restore did not bring back every job");
  }
}

Sample stall_by_backup(const Trial& trial) {
  const Original original(trial);
  Load load(original.server);
  load.add(polite_client);
  load.put(100);
  Command backup(trial, original.server, {"backup", original.file});
  backup.yield_to_generator();
  const Sample sample = load.run_until([&] { return backup.has_ended(); });

  const Server copy = trial.start(Durability::memory);
  Command(trial, copy, {"restore", original.file}).await();
  check_restored(trial, copy);
  return sample;
}

// A server takes no puts while it is restored, so the other client is a worker that polls.
Sample stall_by_restore(const Trial& trial) {
  const Original original(trial);
  Command(trial, original.server, {"backup", original.file}).await();
  const Server copy = trial.start(Durability::binlog);
  Connection worker = copy.connect();
  Histogram round_trips;
  Command restore(trial, copy, {"restore", original.file});
  restore.yield_to_generator();
  do {
    const auto sent = Clock::now();
    worker.call("reserve-with-timeout 0").expect("TIMED_OUT");
    round_trips.add(Clock::now() - sent);
  } while (!restore.has_ended());
  check_restored(trial, copy);
  return {.p99 = round_trips.p99().count(), .worst = round_trips.worst().count()};
}

Sample cost_of_backup(const Trial& trial) {
  const Original original(trial);
  original.server.forget_peak();
  const double before = original.server.peak_resident_bytes();
  Sample sample = Command(trial, original.server, {"backup", original.file}).await();
  sample.server_growth = original.server.peak_resident_bytes() - before;
  return sample;
}

// The jobs themselves need memory, so the growth is counted from a server that was given them by
// puts.
Sample cost_of_restore(const Trial& trial) {
  const Original original(trial);
  const double filled = original.server.peak_resident_bytes();
  Command(trial, original.server, {"backup", original.file}).await();
  const Server copy = trial.start(Durability::binlog);
  Sample sample = Command(trial, copy, {"restore", original.file}).await();
  sample.server_growth = copy.peak_resident_bytes() - filled;
  check_restored(trial, copy);
  return sample;
}

constexpr Figure command_peak{"the command's peak resident bytes", &Sample::bytes_each,
                              Unit::count};
constexpr Figure server_peak{"bytes that the server's peak rises", &Sample::server_growth,
                             Unit::count};

constexpr std::string_view backing_up = "-b, backing up {} jobs";
constexpr std::string_view restoring = "-b, restoring {} jobs";

constexpr std::array backup_table{
    growth("stall-backup", backing_up, stall, stall_by_backup, 100'000),
    growth("backup", backing_up, total_time, cost_of_backup, 100'000),
    growth("backup-memory", backing_up, command_peak, cost_of_backup, 100'000),
    growth("backup-server", backing_up, server_peak, cost_of_backup, 100'000),
    growth("stall-restore", restoring, stall, stall_by_restore, 100'000),
    growth("restore", restoring, total_time, cost_of_restore, 100'000),
    growth("restore-memory", restoring, command_peak, cost_of_restore, 100'000),
    growth("restore-server", restoring, server_peak, cost_of_restore, 100'000),
};

}  // namespace

std::span<const Workload> backup_workloads() {
  return backup_table;
}

}  // namespace haricot::bench
