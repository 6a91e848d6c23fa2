// The workloads that show how Haricot's costs change with ten times the jobs, tubes or clients.
#include <array>
#include <thread>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

using namespace std::chrono_literals;

// Pipelining keeps system calls from hiding the cost of the queue's own structures.
constexpr Clients pipeliners{.connections = 8, .depth = 64};

Sample through_backlog(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  load.add({.role = Role::producer, .connections = 4, .depth = 64});
  load.put(trial.size);
  load.disconnect();
  load.add(pipeliners);
  return load.measure(trial.time);
}

Sample among_tubes(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  make_tubes_with_delayed_jobs(server, trial.size);
  Load load(server);
  load.add(pipeliners);
  return load.measure(trial.time);
}

Sample among_workers(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  load.add({.role = Role::worker, .connections = trial.size});
  load.add({.role = Role::producer, .connections = 16});
  return load.measure(trial.time);
}

Sample watching_tubes(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  // Each tube has a ready job that competes for every reserve, and loses on priority.
  const auto request = [](std::size_t tube) {
    return fmt::format("watch tube-{0}\r\nuse tube-{0}\r\nput 2048 0 600 1\r\nx\r\n", tube);
  };
  Load load(server);
  load.add({.depth = 64}, [&](Connection& connection) {
    connection.repeat(trial.size, request, {"WATCHING", "USING", "INSERTED"});
  });
  return load.measure(trial.time);
}

// Every worker watches every tube, and each tube has a producer.
Sample all_watch_all(const Trial& trial) {
  const std::size_t tubes = trial.size;
  const Server server = trial.start(Durability::memory);
  const auto watch = [](std::size_t tube) { return fmt::format("watch tube-{}\r\n", tube); };
  Load load(server);
  load.add({.role = Role::worker, .connections = trial.size},
           [&](Connection& connection) { connection.repeat(tubes, watch, {"WATCHING"}); });
  std::size_t producers = 0;
  load.add({.role = Role::producer, .connections = trial.size}, [&](Connection& connection) {
    const std::string tube = fmt::format("tube-{}", producers++ % tubes);
    connection.call("use " + tube).expect("USING " + tube);
  });
  return load.measure(trial.time);
}

Sample beside_pipeliners(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Load load(server);
  load.add({.connections = trial.size, .depth = 64, .timed = false});
  load.add(polite_client);
  return load.measure(trial.time);
}

Sample idle(const Trial& trial) {
  const Server server = trial.start(Durability::binlog);
  make_tubes_with_delayed_jobs(server, trial.size);
  Load load(server);
  load.add({.role = Role::worker, .connections = 48});
  return idle_wakeups(server, trial.time);
}

constexpr Figure polite_p99{"polite client's p99", &Sample::p99, Unit::time};

constexpr std::array growth_table{
    growth("grow-jobs", "{} jobs waiting", cpu_per_job, through_backlog, 1'000'000),
    growth("grow-tubes", "{} tubes with a delayed job each", cpu_per_job, among_tubes, 5'000),
    growth("grow-workers", "{} workers blocked in reserve", cpu_per_job, among_workers, 1'000),
    growth("grow-watched", "{} tubes watched by one worker", cpu_per_job, watching_tubes, 100),
    growth("grow-watches", "{} workers that each watch as many tubes", cpu_per_job, all_watch_all,
           200),
    growth("polite", "Beside {} clients that pipeline 64", polite_p99, beside_pipeliners, 1),
    growth("idle", "-b, idle with {} delayed jobs and 48 workers", wakeups, idle, 500),
};

}  // namespace

Sample idle_wakeups(const Server& server, Seconds round) {
  // The sync and the housekeeping that follow the last put are not idleness.
  std::this_thread::sleep_for(2s);
  const Seconds time = 2 * round;
  const double before = server.context_switches();
  std::this_thread::sleep_for(time);
  return {.wakeups_per_second = (server.context_switches() - before) / time.count()};
}

std::span<const Workload> growth_workloads() {
  return growth_table;
}

}  // namespace haricot::bench
