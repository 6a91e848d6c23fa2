// The workloads of a cluster: its rates and latency beside one beanstalkd that syncs every change,
// and the pauses when it loses or changes its leader.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "bench/cluster.hpp"
#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

Cluster start_cluster(const Trial& trial) {
  return {trial.machine, trial.program, trial.etcd};
}

template <std::size_t connections, std::size_t depth>
Sample cycle_over_nodes(const Trial& trial) {
  const auto measure = [&](const Service& service) {
    Load load(service);
    load.add({.connections = connections, .depth = depth});
    return load.measure(trial.time);
  };
  return trial.etcd.empty() ? measure(trial.start(Durability::synced))
                            : measure(start_cluster(trial));
}

Seconds time_put(Connection& connection) {
  static const std::string request =
      fmt::format("put 1024 0 600 {}\r\n{}", usual_body_size, std::string(usual_body_size, 'x'));
  const auto began = Clock::now();
  connection.call(request).number_after("INSERTED ");
  return Clock::now() - began;
}

// In ascending order.
std::vector<double> time_puts(Connection& connection, Seconds time) {
  std::vector<double> times;
  for (const auto deadline = Clock::now() + time; times.empty() || Clock::now() < deadline;) {
    times.push_back(time_put(connection).count());
  }
  std::ranges::sort(times);
  return times;
}

Sample put_one_at_a_time(Connection connection, Seconds time) {
  time_puts(connection, time / 5);
  const std::vector<double> times = time_puts(connection, time);
  return {.p99 = times[times.size() * 99 / 100], .elapsed = times[times.size() / 2]};
}

template <std::size_t (Cluster::*node)() const>
Sample put_latency(const Trial& trial) {
  if (trial.etcd.empty()) {
    return put_one_at_a_time(trial.start(Durability::synced).connect(), trial.time);
  }
  const Cluster cluster = start_cluster(trial);
  return put_one_at_a_time(cluster.connect_to((cluster.*node)()), trial.time);
}

// A follower's client. It counts its puts, so that a change of leader that loses or doubles a job
// fails the round.
class Survivor {
 public:
  explicit Survivor(const Cluster& cluster)
      : connection_(cluster.connect_to(cluster.follower())), jobs_(count_jobs()) {
    put();
  }

  Seconds put() {
    ++jobs_;
    return time_put(connection_);
  }

  std::uint64_t term() { return connection_.call("stats-cluster").count("term"); }

  void audit() {
    if (const std::uint64_t jobs = count_jobs(); jobs != jobs_) {
      throw std::runtime_error(fmt::format("the new leader has {} jobs, not {}", jobs, jobs_));
    }
  }

 private:
  std::uint64_t count_jobs() { return connection_.call("stats").count("current-jobs-ready"); }

  Connection connection_;
  std::uint64_t jobs_;
};

Seconds fail_over(Cluster& cluster, int signal) {
  Survivor client(cluster);
  const auto began = Clock::now();
  cluster.lose_leaders(signal);
  client.put();
  const Seconds elapsed = Clock::now() - began;
  client.audit();
  return elapsed;
}

// The longest that a put takes, from the `step-down` until one has gone through the new leader.
Seconds step_down(Cluster& cluster) {
  Survivor client(cluster);
  const std::uint64_t term = client.term();
  Connection admin = cluster.connect_to(cluster.leader());
  admin.send("step-down\r\n");
  Seconds worst{0};
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  for (bool has_changed = false; !has_changed;) {
    has_changed = client.term() > term;
    worst = std::max(worst, client.put());
    if (const auto reply = admin.poll()) {
      reply->expect("STEPPED_DOWN");
    }
    if (Clock::now() > deadline) {
      throw std::runtime_error("no other node took the lead");
    }
  }
  client.audit();
  return worst;
}

// One cluster gives all four figures, since filling it takes most of a round.
Sample change_leaders(const Trial& trial) {
  Cluster cluster = start_cluster(trial);
  {
    Load load(cluster);
    load.add({.role = Role::producer, .connections = 12, .depth = 64});
    load.put(trial.size);
  }
  cluster.await_whole();
  Sample sample;
  sample.after_kill = fail_over(cluster, SIGKILL).count();
  sample.to_join = cluster.replace_lost().count();
  sample.after_freeze = fail_over(cluster, SIGSTOP).count();
  cluster.replace_lost();
  sample.at_step_down = step_down(cluster).count();
  return sample;
}

constexpr Figure median_put{"median round trip", &Sample::elapsed, Unit::time};

constexpr Workload recovery(std::string_view name, std::string_view title, std::string_view figure,
                            double Sample::* field) {
  return {name, title, {figure, field, Unit::time}, change_leaders, 1'000'000, Contrast::backlog};
}

constexpr auto cluster_table = std::to_array<Workload>({
    {"cluster-many", "64 connections, a command at a time",  //
     throughput, cycle_over_nodes<64, 1>, 0, Contrast::cluster},
    {"cluster-pipelined", "8 connections, 64 commands pipelined",  //
     throughput, cycle_over_nodes<8, 64>, 0, Contrast::cluster},
    {"put-at-leader", "One put at a time, at the leader",  //
     median_put, put_latency<&Cluster::leader>, 0, Contrast::cluster},
    {"put-at-follower", "One put at a time, at a follower",  //
     median_put, put_latency<&Cluster::follower>, 0, Contrast::cluster},
    recovery("failover-kill", "Leader killed, {} jobs", "time to the next put",
             &Sample::after_kill),
    recovery("failover-freeze", "Leader frozen, {} jobs", "time to the next put",
             &Sample::after_freeze),
    recovery("step-down", "Step-down, {} jobs", "longest put", &Sample::at_step_down),
    recovery("join", "A new node, {} jobs", "time to join", &Sample::to_join),
});

}  // namespace

std::span<const Workload> cluster_workloads() {
  return cluster_table;
}

}  // namespace haricot::bench
