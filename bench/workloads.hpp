// The workloads: what each does to a server, and which figure judges it.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "bench/sample.hpp"
#include "bench/server.hpp"

namespace haricot::bench {

// One round of a workload against one server.
struct Trial {
  Machine machine;
  std::string program;
  // How many of the things that the workload's title counts.
  std::size_t size = 0;
  Seconds time;
  // The `haricot` command. Empty on the side where the load generator takes its place.
  std::string command;
  // The etcd program. Empty unless this side is a cluster.
  std::string etcd;
  bool is_beanstalkd = false;
  bool is_floor = false;
  // On the side that `--max-disk` is compared with.
  bool is_all_in_memory = false;
  // On the side that `--history` is compared with.
  bool is_without_history = false;
  // On the sides where one plain tube stands for all tenants, or plain jobs for those with options.
  bool is_plain = false;

  Server start(Durability durability) const { return {machine, program, durability}; }
};

enum class Unit { count, time };

struct Figure {
  std::string_view name;
  double Sample::* field;
  Unit unit;
  bool more_is_better = false;
};

inline constexpr Figure throughput{"jobs/s", &Sample::jobs_per_second, Unit::count, true};
inline constexpr Figure cpu_per_job{"server CPU per job", &Sample::cpu_per_job, Unit::time};
inline constexpr Figure worst_round_trip{"worst round trip", &Sample::worst, Unit::time};
inline constexpr Figure stall{"another client's worst wait", &Sample::worst, Unit::time};
inline constexpr Figure total_time{"total time", &Sample::elapsed, Unit::time};
inline constexpr Figure wakeups{"wake-ups/s", &Sample::wakeups_per_second, Unit::count};

enum class Contrast {
  // beanstalkd, then Haricot.
  servers,
  // The same sides, for a count in place of a time.
  counts,
  // Haricot at the workload's size, then at `growth_factor` times that.
  sizes,
  // The load generator, then the `haricot` command, both against Haricot.
  generator,
  // beanstalkd with `-b -f0`, then a cluster.
  cluster,
  // A cluster at the workload's size over `backlog_factor`, then at that size.
  backlog,
  // Haricot with all bodies in memory, then under `--max-disk`.
  disk,
  // Haricot without `--history`, then with it.
  history,
  // The same sides as `disk`, for a search of the bodies.
  search,
  // Haricot with one plain tube, then with many tenants. beanstalkd's plain tube is a third side.
  tenants,
  // The same three sides for schedules, expiry, groups and keys.
  timing,
};

inline constexpr std::size_t growth_factor = 10;
inline constexpr std::size_t backlog_factor = 1000;

constexpr std::size_t small_backlog(std::size_t size) {
  return std::max<std::size_t>(size / backlog_factor, 1);
}

constexpr bool needs_beanstalkd(Contrast contrast) {
  return contrast == Contrast::servers || contrast == Contrast::counts ||
         contrast == Contrast::cluster;
}

constexpr bool has_third_side(Contrast contrast) {
  return contrast == Contrast::tenants || contrast == Contrast::timing;
}

constexpr bool needs_etcd(Contrast contrast) {
  return contrast == Contrast::cluster || contrast == Contrast::backlog;
}

struct Workload {
  std::string_view name;
  // `{}` stands for the size.
  std::string_view title;
  Figure figure;
  Sample (*run)(const Trial&);
  std::size_t size = 0;
  Contrast contrast = Contrast::servers;
  // Whether it means something against haricot-floor, which has no queue and no binlog.
  bool has_floor = false;
};

constexpr Workload with_floor(Workload workload) {
  workload.has_floor = true;
  return workload;
}

constexpr Workload growth(std::string_view name, std::string_view title, const Figure& figure,
                          Sample (*run)(const Trial&), std::size_t size) {
  return {name, title, figure, run, size, Contrast::sizes};
}

std::span<const Workload> comparison_workloads();
std::span<const Workload> pheanstalk_workloads();
std::span<const Workload> count_workloads();
std::span<const Workload> growth_workloads();
std::span<const Workload> stall_workloads();
std::span<const Workload> command_workloads();
std::span<const Workload> backup_workloads();
std::span<const Workload> handover_workloads();
std::span<const Workload> disk_workloads();
std::span<const Workload> history_workloads();
std::span<const Workload> tenant_workloads();
std::span<const Workload> timing_workloads();
std::span<const Workload> cluster_workloads();

// Makes the tubes tube-0, tube-1 and so on, each with one job that outwaits the benchmark.
void make_tubes_with_delayed_jobs(const Server& server, std::size_t tubes);
// Fills the tube `backlog`, which no client of a Load watches.
void put_ready_backlog(const Server& server, std::size_t jobs);
// Starts a server with `-b`, and under `--max-disk` unless the trial has all bodies in memory.
Server start_for_backlog(const Trial& trial, std::size_t max_memory,
                         const std::string& preload = {});
void drop_from_page_cache(const Server& server);
// Leaves the server alone, and counts for twice the length of a round.
Sample idle_wakeups(const Server& server, Seconds round);
// The worst round trip, during `work`, of a client that puts, reserves and deletes on its own
// tube. It has a thread, so that it does not wait for the load generator.
double worst_wait_beside(const Server& server, const std::function<void()>& work);

}  // namespace haricot::bench
