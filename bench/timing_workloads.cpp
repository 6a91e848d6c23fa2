// The workloads that show what schedules, expiry, groups and kept keys cost. The plain side has no
// schedule, and as many plain jobs, which are left alone.
#include <array>
#include <thread>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

using namespace std::chrono_literals;

// They are daily, and due about twelve hours from now.
void add_distant_schedules(const Server& server, std::size_t schedules) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto hour = (std::chrono::floor<std::chrono::hours>(now).count() + 12) % 24;
  const auto request = [&](std::size_t schedule) {
    return fmt::format("add-schedule daily-{} 1 cron={}%20{}%20*%20*%20*\r\nx\r\n", schedule,
                       schedule % 60, hour);
  };
  Connection connection = server.connect();
  connection.repeat(schedules, request, {"OK"});
  connection.call("stats").expect_count("current-schedules", schedules);
}

Sample idle_schedules(const Trial& trial) {
  const Server server = trial.start(Durability::binlog);
  if (!trial.is_plain) {
    add_distant_schedules(server, trial.size);
  }
  return idle_wakeups(server, trial.time);
}

// Fills the tube `backlog`. `options` gives those of each job, by its number.
void put_backlog_with(const Server& server, std::size_t jobs,
                      const std::function<std::string(std::size_t)>& options) {
  const std::string body(usual_body_size, 'x');
  const auto request = [&](std::size_t job) {
    return fmt::format("put-with {} tube=backlog {}\r\n{}\r\n", body.size(), options(job), body);
  };
  server.connect().repeat(jobs, request, {"INSERTED"});
}

// Returns once the server's figure `key` is `wanted`. It asks seldom, so that it adds no load.
void await_count(Connection& observer, const std::string& command, std::string_view key,
                 std::size_t wanted) {
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  while (observer.call(command).count(key) != wanted) {
    if (Clock::now() > deadline) {
      throw std::runtime_error(fmt::format("{} never came to {}", key, wanted));
    }
    std::this_thread::sleep_for(20ms);
  }
}

// The sync and the housekeeping that follow the last put are no part of what is measured.
constexpr auto time_to_settle = 1s;

double wait_beside_expiry(const Server& server, std::size_t jobs) {
  constexpr double slowest_puts_per_second = 100'000;
  const auto count = static_cast<double>(jobs);
  const auto first = Clock::now() + 2 * time_to_settle + Seconds(count / slowest_puts_per_second);
  put_backlog_with(server, jobs, [&](std::size_t job) {
    const Seconds left = first - Clock::now();
    if (left < time_to_settle) {
      throw std::runtime_error("the puts were too slow for their jobs to expire together");
    }
    return fmt::format("ttl={:.3f}", left.count() + static_cast<double>(job) / count);
  });
  Connection observer = server.connect();
  observer.call("use backlog").expect("USING backlog");
  observer.call("stats-tube backlog").expect_count("current-jobs-ready", jobs);
  std::this_thread::sleep_until(first - 100ms);
  const double worst = worst_wait_beside(
      server, [&] { await_count(observer, "stats-tube backlog", "current-jobs-ready", 0); });
  observer.call("stats").expect_count("total-expired", jobs);
  return worst;
}

// The jobs wait for job 1, which `command` ends. That must take them all to `state`.
double wait_beside_group(const Server& server, std::size_t jobs, std::string_view command,
                         std::string_view reply, std::string_view state) {
  Connection observer = server.connect();
  observer.call("put-with 1 tube=members group=all\r\nx").expect("INSERTED 1");
  put_backlog_with(server, jobs, [](std::size_t /*job*/) { return "wait-for=all"; });
  observer.call("stats-tube backlog").expect_count("current-jobs-delayed", jobs);
  std::this_thread::sleep_for(time_to_settle);
  return worst_wait_beside(server, [&] {
    observer.call(command).expect(reply);
    await_count(observer, "stats-tube backlog", fmt::format("current-jobs-{}", state), jobs);
  });
}

double wait_beside_start(const Server& server, std::size_t jobs) {
  return wait_beside_group(server, jobs, "delete 1", "DELETED", "ready");
}

double wait_beside_burial(const Server& server, std::size_t jobs) {
  return wait_beside_group(server, jobs, "flush-tube members all", "FLUSHED 1", "buried");
}

template <double (*wait_beside)(const Server&, std::size_t)>
Sample stall_by_many(const Trial& trial) {
  // The plain side shows the machine's noise, and once is enough for that.
  if (trial.is_beanstalkd) {
    return {};
  }
  const Server server = trial.start(Durability::binlog);
  if (!trial.is_plain) {
    return {.worst = wait_beside(server, trial.size)};
  }
  put_ready_backlog(server, trial.size);
  std::this_thread::sleep_for(time_to_settle);
  return {.worst = worst_wait_beside(server, [&] { std::this_thread::sleep_for(trial.time); })};
}

void put_expiring_jobs(const Server& server, std::size_t jobs) {
  put_backlog_with(server, jobs, [](std::size_t /*job*/) { return "ttl=1d"; });
}

void put_members(const Server& server, std::size_t jobs) {
  put_backlog_with(server, jobs, [](std::size_t /*job*/) { return "group=all"; });
  server.connect().call("show-group all limit=1").expect_count("members", jobs);
}

// Each is as long as a UUID.
void leave_kept_keys(const Server& server, std::size_t keys) {
  const auto request = [](std::size_t job) {
    return fmt::format("put-with 1 key={:036}\r\nx\r\ndelete {}\r\n", job, job + 1);
  };
  Connection connection = server.connect();
  connection.call("configure-tube default key-ttl=1d").expect("CONFIGURED");
  connection.repeat(keys, request, {"INSERTED", "DELETED"});
  connection.call("stats").expect_count("current-kept-keys", keys);
}

template <void (*make)(const Server&, std::size_t), std::size_t body_size = usual_body_size>
Sample memory_of(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  const double before = server.resident_bytes();
  (trial.is_plain ? put_ready_backlog : make)(server, trial.size);
  const double each = (server.resident_bytes() - before) / static_cast<double>(trial.size);
  return {.bytes_each = each - static_cast<double>(trial.is_plain ? usual_body_size : body_size)};
}

constexpr Workload timing_cost(std::string_view name, std::string_view title, const Figure& figure,
                               Sample (*run)(const Trial&), std::size_t size) {
  return {name, title, figure, run, size, Contrast::timing};
}

constexpr Figure bytes_beyond_body{"bytes each beyond a body", &Sample::bytes_each, Unit::count};
constexpr std::size_t million = 1'000'000;

constexpr std::array timing_table{
    timing_cost("idle-schedules", "-b, {} idle schedules", wakeups, idle_schedules, 10'000),
    timing_cost("ttl-expire", "-b, {} jobs expiring in one second", stall,
                stall_by_many<wait_beside_expiry>, million),
    timing_cost("group-start", "-b, starting {} jobs that wait for one group", stall,
                stall_by_many<wait_beside_start>, million),
    timing_cost("group-bury", "-b, burying {} jobs that wait for one group", stall,
                stall_by_many<wait_beside_burial>, million),
    timing_cost("ttl-memory", "{} jobs with a ttl", bytes_beyond_body, memory_of<put_expiring_jobs>,
                million),
    timing_cost("member-memory", "{} members of one group", bytes_beyond_body,
                memory_of<put_members>, million),
    timing_cost("kept-key-memory", "{} kept keys of 36 bytes", bytes_beyond_body,
                memory_of<leave_kept_keys, 0>, million),
};

}  // namespace

std::span<const Workload> timing_workloads() {
  return timing_table;
}

}  // namespace haricot::bench
