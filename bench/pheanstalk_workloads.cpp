// The workloads whose producers and workers are PHP processes that use pheanstalk.
#include <array>
#include <deque>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

constexpr std::size_t php_producers = 4;
constexpr std::size_t php_workers = 4;
// A closed connection holds its local port for a minute, though only toward that round's server.
// Linux tries the 14,000 even ports first, and `connect` is slow once they are used up.
constexpr std::size_t php_jobs = 10'000;

enum class Producers { stay_connected, reconnect };

// Processes of bench/pheanstalk.php, which share the generator's core.
class Scripts {
 public:
  Scripts(const Trial& trial, const Server& server) : trial_(trial), server_(server) {}

  void start(std::initializer_list<std::string> arguments) {
    std::vector<std::string> words{"/usr/bin/env", "php", PHEANSTALK_SCRIPT,
                                   std::to_string(server_.port())};
    words.insert(words.end(), arguments);
    processes_.emplace_back(std::move(words), server_.file("php.log"),
                            std::span(&trial_.machine.generator_core, 1));
  }

  bool have_all_lasted() { return std::ranges::none_of(processes_, &Process::has_exited); }
  void await_exit() { std::ranges::for_each(processes_, &Process::await_exit); }

 private:
  const Trial& trial_;
  const Server& server_;
  std::deque<Process> processes_;
};

void await_all_waiting(Connection& observer, Scripts& producers, Scripts& workers) {
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  while (observer.call("stats").count("current-waiting") != php_producers + php_workers) {
    if (!producers.have_all_lasted() || !workers.have_all_lasted() || Clock::now() > deadline) {
      throw std::runtime_error("the PHP processes did not start");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

// At the least urgent priority, so that they come after every job.
void put_orders(Connection& connection, std::string_view tube, std::string_view order,
                std::size_t count) {
  const auto request = [&](std::size_t /*index*/) {
    return fmt::format("use {}\r\nput 4294967295 0 600 {}\r\n{}\r\n", tube, order.size(), order);
  };
  connection.repeat(count, request, {"USING", "INSERTED"});
}

std::filesystem::path list_of_worker(const Server& server, std::size_t worker) {
  return server.file(fmt::format("worker-{}", worker));
}

void check_each_done_once(const Server& server, std::size_t jobs) {
  std::vector<int> deliveries(jobs);
  for (std::size_t worker = 0; worker < php_workers; ++worker) {
    std::ifstream list(list_of_worker(server, worker));
    for (std::size_t number = 0; list >> number;) {
      if (number >= jobs) {
        throw std::runtime_error(fmt::format("a worker got job {}, which was never put", number));
      }
      ++deliveries[number];
    }
  }
  for (std::size_t number = 0; number < jobs; ++number) {
    if (deliveries[number] != 1) {
      throw std::runtime_error(
          fmt::format("the workers got job {} {} times", number, deliveries[number]));
    }
  }
}

template <Producers kind>
Sample run_pheanstalk(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Scripts producers(trial, server);
  for (std::size_t index = 0; index < php_producers; ++index) {
    producers.start({kind == Producers::reconnect ? "reconnect" : "put",
                     std::to_string(trial.size * index / php_producers),
                     std::to_string(trial.size * (index + 1) / php_producers)});
  }
  Scripts workers(trial, server);
  for (std::size_t index = 0; index < php_workers; ++index) {
    workers.start({"work", list_of_worker(server, index)});
  }
  Connection observer = server.connect();
  await_all_waiting(observer, producers, workers);

  const Seconds cpu_before = server.cpu_time();
  const auto began = Clock::now();
  put_orders(observer, "start", "start", php_producers);
  producers.await_exit();
  put_orders(observer, "jobs", "stop", php_workers);
  workers.await_exit();
  const Seconds elapsed = Clock::now() - began;
  const Seconds cpu = server.cpu_time() - cpu_before;

  check_each_done_once(server, trial.size);
  const Reply stats = observer.call("stats");
  stats.expect_count("current-jobs-ready", 0);
  if (kind == Producers::reconnect && stats.count("total-connections") < trial.size) {
    throw std::runtime_error("pheanstalk did not make a connection for each put");
  }
  const auto jobs = static_cast<double>(trial.size);
  return {.jobs_per_second = jobs / elapsed.count(), .cpu_per_job = cpu.count() / jobs};
}

constexpr std::string_view php_lasting = "pheanstalk, lasting connections";
constexpr std::string_view php_reconnecting = "pheanstalk, a connection for each put";

constexpr auto pheanstalk_table = std::to_array<Workload>({
    {"php", php_lasting, throughput, run_pheanstalk<Producers::stay_connected>, php_jobs},
    {"php-cpu", php_lasting, cpu_per_job, run_pheanstalk<Producers::stay_connected>, php_jobs},
    {"php-fpm", php_reconnecting, throughput, run_pheanstalk<Producers::reconnect>, php_jobs},
    {"php-fpm-cpu", php_reconnecting, cpu_per_job, run_pheanstalk<Producers::reconnect>, php_jobs},
});

}  // namespace

std::span<const Workload> pheanstalk_workloads() {
  return pheanstalk_table;
}

}  // namespace haricot::bench
