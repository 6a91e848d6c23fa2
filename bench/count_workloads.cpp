// The workloads that count instructions and system calls, which repeat where times do not.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "bench/counters.hpp"
#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

struct CountedLoad {
  std::string_view title;
  Durability durability = Durability::memory;
  // Null for a restart, whose jobs are in the binlog before the counting starts.
  void (*work)(const Trial&, const Server&, std::size_t jobs) = nullptr;
  std::size_t jobs = 0;
  bool has_floor = false;
};

template <std::size_t connections, std::size_t depth>
void cycle_jobs(const Trial& trial, const Server& server, std::size_t jobs) {
  Load load(server);
  if (trial.is_floor) {
    load.skip_id_checks();
  }
  load.add({.connections = connections, .depth = depth});
  load.put(jobs);
}

void feed_blocked_workers(const Trial& /*trial*/, const Server& server, std::size_t jobs) {
  Load load(server);
  load.add({.role = Role::worker, .connections = 48});
  load.add({.role = Role::producer, .connections = 16});
  load.put(jobs);
}

void connect_for_each_put(const Trial& /*trial*/, const Server& server, std::size_t jobs) {
  const std::string body(usual_body_size, 'x');
  const std::string put = fmt::format("put 1024 0 600 {}\r\n{}", body.size(), body);
  Connection worker = server.connect();
  for (std::size_t job = 0; job < jobs; ++job) {
    Connection producer = server.connect();
    producer.call("use default").expect("USING default");
    const std::uint64_t id = producer.call(put).number_after("INSERTED ");
    producer.hang_up();
    const Reply reserved = worker.call("reserve");
    if (reserved.number_after("RESERVED ") != id || reserved.body != body) {
      throw std::runtime_error(fmt::format("job {} did not come back as it was put", id));
    }
    worker.call(fmt::format("delete {}", id)).expect("DELETED");
  }
}

template <auto count>
double count_in_all(const Trial& trial, const CountedLoad& load, std::size_t jobs) {
  Server server = trial.start(load.durability);
  if (load.work != nullptr) {
    return count(server, 0, [&] { load.work(trial, server, jobs); });
  }
  put_ready_backlog(server, jobs);
  return count(server, jobs, [] {});
}

// What it costs to start, to connect and to warm up is in both totals, and cancels.
template <auto count, const CountedLoad& load>
Sample count_per_job(const Trial& trial) {
  const std::size_t few = trial.size;
  const std::size_t many = 3 * few;
  const double difference =
      count_in_all<count>(trial, load, many) - count_in_all<count>(trial, load, few);
  // Where a job costs nothing, the noise of the start can make the difference negative.
  return {.count_per_job = std::max(difference, 0.0) / static_cast<double>(many - few)};
}

template <const CountedLoad& load>
constexpr Workload instructions_of(std::string_view name) {
  return {name,
          load.title,
          {"instructions", &Sample::count_per_job, Unit::count},
          count_per_job<count_instructions, load>,
          load.jobs,
          Contrast::counts,
          load.has_floor};
}

template <const CountedLoad& load>
constexpr Workload calls_of(std::string_view name) {
  return {name,
          load.title,
          {"system calls", &Sample::count_per_job, Unit::count},
          count_per_job<count_system_calls, load>,
          load.jobs,
          Contrast::counts,
          load.has_floor};
}

namespace counted {

using enum Durability;

// A load of many connections has a whole number of batches for each of them.
constexpr CountedLoad single{"1 connection, a command at a time",  //
                             memory, cycle_jobs<1, 1>, 2'000, true};
constexpr CountedLoad many{"64 connections, a command at a time",  //
                           memory, cycle_jobs<64, 1>, 5'120, true};
constexpr CountedLoad pipelined{"8 connections, 64 commands pipelined",  //
                                memory, cycle_jobs<8, 64>, 10'240, true};
constexpr CountedLoad workers{"16 producers, 48 workers blocked in reserve",  //
                              memory, feed_blocked_workers, 5'120};
constexpr CountedLoad binlog_many{"-b, 64 connections", binlog, cycle_jobs<64, 1>, 5'120};
constexpr CountedLoad binlog_pipelined{"-b, 8 x 64 pipelined", binlog, cycle_jobs<8, 64>, 10'240};
constexpr CountedLoad sync_single{"-b -f0, 1 connection", synced, cycle_jobs<1, 1>, 500};
constexpr CountedLoad reconnect{"A connection for each put",  //
                                memory, connect_for_each_put, 1'000, true};
constexpr CountedLoad restart{"Restart, for each job loaded", binlog, nullptr, 20'000};

}  // namespace counted

constexpr std::array count_table{
    instructions_of<counted::single>("instructions-single"),
    instructions_of<counted::many>("instructions-many"),
    instructions_of<counted::pipelined>("instructions-pipelined"),
    instructions_of<counted::workers>("instructions-workers"),
    instructions_of<counted::binlog_many>("instructions-binlog-many"),
    instructions_of<counted::binlog_pipelined>("instructions-binlog-pipelined"),
    instructions_of<counted::sync_single>("instructions-sync-single"),
    instructions_of<counted::reconnect>("instructions-reconnect"),
    instructions_of<counted::restart>("instructions-restart"),
    calls_of<counted::single>("calls-single"),
    calls_of<counted::many>("calls-many"),
    calls_of<counted::pipelined>("calls-pipelined"),
    calls_of<counted::workers>("calls-workers"),
    calls_of<counted::binlog_many>("calls-binlog-many"),
    calls_of<counted::binlog_pipelined>("calls-binlog-pipelined"),
    calls_of<counted::sync_single>("calls-sync-single"),
    calls_of<counted::reconnect>("calls-reconnect"),
    calls_of<counted::restart>("calls-restart"),
};

}  // namespace

std::span<const Workload> count_workloads() {
  return count_table;
}

}  // namespace haricot::bench
