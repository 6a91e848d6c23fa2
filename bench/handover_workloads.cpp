// The workloads of a handover: the pause that clients see, and the time until the old process has
// gone. beanstalkd's way to a new program is a restart from its binlog.
#include <array>

#include <fmt/format.h>

#include "bench/cluster.hpp"
#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

void fill_backlog(const Service& service, std::size_t jobs) {
  Load load(service);
  load.add({.role = Role::producer, .connections = 12, .depth = 64},
           [](Connection& connection) { connection.call("use backlog").expect("USING backlog"); });
  load.put(jobs);
}

void check_backlog(Connection& connection, std::size_t jobs) {
  const std::uint64_t found = connection.call("stats-tube backlog").count("current-jobs-ready");
  if (found != jobs) {
    throw std::runtime_error(fmt::format("the new process has {} jobs, not {}", found, jobs));
  }
}

// With the probing client they make 1,000. A third hold a job, a third wait in `reserve`, and a
// third have sent half of a put to the tube that those wait on.
class Bystanders {
 public:
  explicit Bystanders(const std::function<Connection()>& connect) {
    for (std::size_t count = 0; count < each; ++count) {
      holders_.push_back(connect());
      holders_.back().send("put 0 0 3600 1\r\nx\r\nreserve\r\n");
      waiters_.push_back(connect());
      waiters_.back().send("watch awaited\r\nignore default\r\nreserve\r\n");
      producers_.push_back(connect());
      producers_.back().send("use awaited\r\nput 0 0 3600 5\r\nhe");
    }
    for (std::size_t index = 0; index < each; ++index) {
      holders_[index].await().number_after("INSERTED ");
      held_.push_back(holders_[index].await().number_after("RESERVED "));
      waiters_[index].await().expect("WATCHING 2");
      waiters_[index].await().expect("WATCHING 1");
      producers_[index].await().expect("USING awaited");
    }
  }

  // Each goes on from where it was.
  void check() {
    for (std::size_t index = 0; index < each; ++index) {
      // Only its holder can touch a job.
      holders_[index].send(fmt::format("touch {}\r\n", held_[index]));
      producers_[index].send("llo\r\n");
    }
    for (std::size_t index = 0; index < each; ++index) {
      holders_[index].await().expect("TOUCHED");
      producers_[index].await().number_after("INSERTED ");
      if (waiters_[index].await().body != "hello") {
        throw std::runtime_error("a waiting worker did not get the job that was half sent");
      }
    }
  }

 private:
  static constexpr std::size_t each = 333;

  std::vector<Connection> holders_;
  std::vector<std::uint64_t> held_;
  std::vector<Connection> waiters_;
  std::vector<Connection> producers_;
};

// A client puts and deletes a job at a time, from the signal until the old process has exited.
Sample probe_handover(Process& process, const std::function<Connection()>& connect,
                      std::size_t jobs) {
  Bystanders bystanders(connect);
  Connection probe = connect();
  Histogram round_trips;
  const auto timed = [&](const std::string& command) {
    const auto sent = Clock::now();
    const Reply reply = probe.call(command);
    round_trips.add(Clock::now() - sent);
    return reply;
  };
  const auto cycle = [&] {
    const std::uint64_t id = timed("put 0 0 60 1\r\nx").number_after("INSERTED ");
    timed(fmt::format("delete {}", id)).expect("DELETED");
  };

  const auto began = Clock::now();
  process.signal(SIGUSR2);
  while (!process.has_exited()) {
    cycle();
    if (Clock::now() > began + std::chrono::seconds(patience_seconds)) {
      throw std::runtime_error("the server has not handed over");
    }
  }
  const Seconds elapsed = Clock::now() - began;
  // A new node may still have to reach the leader.
  cycle();

  bystanders.check();
  check_backlog(probe, jobs);
  return {.p99 = round_trips.p99().count(),
          .worst = round_trips.worst().count(),
          .elapsed = elapsed.count()};
}

template <Durability durability>
Sample upgrade(const Trial& trial) {
  Server server = trial.start(trial.is_beanstalkd ? Durability::binlog : durability);
  fill_backlog(server, trial.size);
  if (trial.is_beanstalkd) {
    const double restart = server.restart(trial.size).count();
    return {.worst = restart, .elapsed = restart};
  }
  return probe_handover(server.process(), [&] { return server.connect(); }, trial.size);
}

Sample upgrade_leader(const Trial& trial) {
  Cluster cluster(trial.machine, trial.program, trial.etcd);
  fill_backlog(cluster, trial.size);
  cluster.await_whole();
  const std::size_t leader = cluster.leader();
  return probe_handover(
      cluster.process_of(leader), [&] { return cluster.connect_to(leader); }, trial.size);
}

constexpr std::size_t upgraded_jobs = 1'000'000;

constexpr auto handover_table = std::to_array<Workload>({
    {"handover", "Upgrade with {} jobs",  //
     worst_round_trip, upgrade<Durability::memory>, upgraded_jobs},
    {"binlog-handover", "-b, upgrade with {} jobs",  //
     worst_round_trip, upgrade<Durability::binlog>, upgraded_jobs},
    {"handover-time", "-b, upgrade with {} jobs",  //
     total_time, upgrade<Durability::binlog>, upgraded_jobs},
    {"leader-handover", "The leader hands over, {} jobs",  //
     worst_round_trip, upgrade_leader, upgraded_jobs, Contrast::backlog},
    {"leader-time", "The leader hands over, {} jobs",  //
     total_time, upgrade_leader, upgraded_jobs, Contrast::backlog},
});

}  // namespace

std::span<const Workload> handover_workloads() {
  return handover_table;
}

}  // namespace haricot::bench
