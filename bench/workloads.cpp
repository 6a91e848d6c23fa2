#include "bench/workloads.hpp"

#include <array>

#include <fmt/format.h>

#include "bench/load.hpp"

namespace haricot::bench {
namespace {

constexpr Clients fillers{.role = Role::producer, .connections = 4, .depth = 64};

template <Durability durability, std::size_t connections, std::size_t depth,
          std::size_t body_size = usual_body_size>
Sample cycle(const Trial& trial) {
  const Server server = trial.start(durability);
  Load load(server, body_size);
  if (trial.is_floor) {
    load.skip_id_checks();
  }
  load.add({.connections = connections, .depth = depth});
  return load.measure(trial.time);
}

Sample hand_over(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  load.add({.role = Role::worker, .connections = 48});
  load.add({.role = Role::producer, .connections = 16});
  return load.measure(trial.time);
}

Sample beside_tubes(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  make_tubes_with_delayed_jobs(server, trial.size);
  Load load(server);
  load.add({.connections = 64});
  return load.measure(trial.time);
}

// Reading the whole backlog back would take beanstalkd longer than all the rest of the benchmark.
void check_oldest_jobs(Load& load) {
  load.disconnect();
  load.add({.depth = 64});
  load.put(1024);
}

Sample fill(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  load.add(fillers);
  const double before = server.resident_bytes();
  Sample sample = load.put(trial.size);
  sample.bytes_each =
      (server.resident_bytes() - before) / static_cast<double>(trial.size) - usual_body_size;
  check_oldest_jobs(load);
  return sample;
}

Sample restart(const Trial& trial) {
  Server server = trial.start(Durability::binlog);
  Load load(server);
  load.add(fillers);
  load.put(trial.size);
  const Seconds elapsed = server.restart(trial.size);
  check_oldest_jobs(load);
  return {.elapsed = elapsed.count()};
}

Sample idle_connections(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  // The first connection pays for the code and the buffers that all of them share.
  load.add({.connections = 1});
  const double before = server.resident_bytes();
  load.add({.connections = trial.size});
  return {.bytes_each = (server.resident_bytes() - before) / static_cast<double>(trial.size)};
}

constexpr Figure bytes_per_job{"bytes per job beyond its body", &Sample::bytes_each, Unit::count};
constexpr Figure bytes_each{"resident bytes each", &Sample::bytes_each, Unit::count};
constexpr Figure first_reply{"time to first reply", &Sample::elapsed, Unit::time};

constexpr auto comparison_table = std::to_array<Workload>({
    with_floor({"single", "1 connection, a command at a time",  //
                throughput, cycle<Durability::memory, 1, 1>}),
    with_floor({"many", "64 connections, a command at a time",  //
                cpu_per_job, cycle<Durability::memory, 64, 1>}),
    with_floor({"pipelined", "8 connections, 64 commands pipelined",  //
                throughput, cycle<Durability::memory, 8, 64>}),
    with_floor({"large", "8 connections, 8 pipelined, 16 KiB bodies",  //
                throughput, cycle<Durability::memory, 8, 8, 16 << 10>}),
    {"workers", "16 producers, 48 workers blocked in reserve",  //
     throughput, hand_over},
    {"binlog-many", "-b, 64 connections",  //
     throughput, cycle<Durability::binlog, 64, 1>},
    {"binlog-pipelined", "-b, 8 x 64 pipelined",  //
     throughput, cycle<Durability::binlog, 8, 64>},
    {"sync-single", "-b -f0, 1 connection",  //
     throughput, cycle<Durability::synced, 1, 1>},
    {"sync-many", "-b -f0, 64 connections",  //
     throughput, cycle<Durability::synced, 64, 1>},
    {"tubes", "64 connections beside {} waiting tubes",  //
     throughput, beside_tubes, 5'000},
    {"memory", "{} jobs waiting",  //
     bytes_per_job, fill, 1'000'000},
    {"fill", "Putting {} jobs, 4 x 64 pipelined",  //
     worst_round_trip, fill, 1'000'000},
    {"restart", "Restart with {} jobs",  //
     first_reply, restart, 500'000},
    {"connections", "{} idle connections",  //
     bytes_each, idle_connections, 5'000},
});

}  // namespace

std::span<const Workload> comparison_workloads() {
  return comparison_table;
}

void make_tubes_with_delayed_jobs(const Server& server, std::size_t tubes) {
  const auto request = [](std::size_t tube) {
    return fmt::format("use tube-{}\r\nput 1024 3600 600 1\r\nx\r\n", tube);
  };
  server.connect().repeat(tubes, request, {"USING", "INSERTED"});
}

}  // namespace haricot::bench
