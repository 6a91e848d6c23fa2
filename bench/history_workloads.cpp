// The workloads that show what a full history costs, and how long a search of every body takes.
#include <array>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

void require_full_history(const Server& server) {
  // Dropping the oldest jobs leaves it a little under its limit.
  constexpr std::uint64_t full_percent = 95;
  Connection connection = server.connect();
  const Reply stats = connection.call("stats");
  if (100 * stats.count("history-bytes") < full_percent * stats.count("max-history")) {
    throw std::runtime_error("the warm-up did not fill the history");
  }
}

// The size is that of the history, in MiB.
template <Durability durability>
Sample cycle_with_history(const Trial& trial) {
  const bool has_history = !trial.is_beanstalkd && !trial.is_without_history;
  std::vector<std::string> flags;
  if (has_history) {
    flags = {"--history=1h", fmt::format("--max-history={}M", trial.size)};
  }
  const Server server(trial.machine, trial.program, durability, flags);
  Load load(server);
  load.add({.connections = 8, .depth = 64});
  // The bodies of these jobs alone would fill the history. Haricot gets them also without one, so
  // that its binlog has the same past on both sides.
  if (!trial.is_beanstalkd) {
    load.put((trial.size << 20) / usual_body_size);
  }
  if (has_history) {
    require_full_history(server);
  }
  return load.measure(trial.time);
}

constexpr std::size_t searched_jobs = 1'000'000;
constexpr std::size_t payload_size = 1024;
// The first job and one in every so many match, so there is a match at any --scale.
constexpr std::size_t jobs_per_match = 10'000;

// As Laravel writes it. So that a search cannot rule out a body cheaply, the class of a match
// differs from the others' only at its end, the tenant is the last field, and every body has a 7
// elsewhere.
std::string laravel_payload(std::size_t job) {
  const bool matches = job % jobs_per_match == 0;
  const std::string head =
      fmt::format(R"({{"uuid":"5f0c1d7e-93ab-4c62-8e14-{0:012x}","displayName":"App\\Jobs\\{1}",)"
                  R"("job":"Illuminate\\Queue\\CallQueuedHandler@call","maxTries":3,)"
                  R"("maxExceptions":null,"failOnTimeout":false,"backoff":null,"timeout":null,)"
                  R"("retryUntil":null,"data":{{"commandName":"App\\Jobs\\{1}",)"
                  R"("command":"O:13:\"App\\Jobs\\{1}\":5:{{)",
                  job, matches ? "Rare" : "Rank");
  constexpr std::string_view property =
      R"(s:5:\"model\";O:45:\"Illuminate\\Contracts\\Database\\ModelIdentifier\":2:{)"
      R"(s:5:\"class\";s:15:\"App\\Models\\User\";s:2:\"id\";i:4292;})";
  const std::string tail = fmt::format(R"(}}","tenant":{}}}}})", matches ? 7 : 1);
  const std::size_t room = payload_size - tail.size();
  std::string payload = head;
  while (payload.size() + property.size() <= room) {
    payload += property;
  }
  payload.resize(room, ' ');
  return payload + tail;
}

Sample count_matches(const Trial& trial, const Server& server, std::string_view filter) {
  const std::size_t matches = (trial.size + jobs_per_match - 1) / jobs_per_match;
  Connection connection = server.connect();
  drop_from_page_cache(server);
  Sample sample;
  sample.worst = worst_wait_beside(server, [&] {
    const auto began = Clock::now();
    const auto count = connection.call(fmt::format("count-jobs * all {}", filter)).count("count");
    sample.elapsed = Seconds(Clock::now() - began).count();
    if (count != matches) {
      throw std::runtime_error(fmt::format("{} matched {} jobs, not {}", filter, count, matches));
    }
  });
  return sample;
}

Sample search_bodies(const Trial& trial) {
  constexpr std::size_t memory_at_full_scale = 256 << 20;
  const Server server = start_for_backlog(trial, memory_at_full_scale * trial.size / searched_jobs);
  const auto request = [](std::size_t job) {
    return fmt::format("put 1024 0 600 {}\r\n{}\r\n", payload_size, laravel_payload(job));
  };
  server.connect().repeat(trial.size, request, {"INSERTED"});
  Sample sample = count_matches(trial, server, R"(contains=App\Jobs\Rare)");
  const Sample by_field = count_matches(trial, server, "where=/data/tenant=7");
  sample.elapsed_by_field = by_field.elapsed;
  sample.worst_by_field = by_field.worst;
  return sample;
}

constexpr Workload full_history(std::string_view name, std::string_view title,
                                Sample (*run)(const Trial&), Contrast contrast) {
  constexpr std::size_t default_mebibytes = 64;
  return {name, title, throughput, run, default_mebibytes, contrast};
}

constexpr Workload body_search(std::string_view name, std::string_view title,
                               const Figure& figure) {
  return {name, title, figure, search_bodies, searched_jobs, Contrast::search};
}

constexpr std::string_view history_in_memory = "8 x 64 pipelined, {} MiB of history";
constexpr std::string_view history_in_binlog = "-b, 8 x 64 pipelined, {} MiB of history";
constexpr std::string_view search_by_text = "contains= in {} bodies of 1 KiB";
constexpr std::string_view search_by_field = "where= in {} bodies of 1 KiB";

constexpr std::array history_table{
    full_history("history", history_in_memory, cycle_with_history<Durability::memory>,
                 Contrast::history),
    full_history("history-binlog", history_in_binlog, cycle_with_history<Durability::binlog>,
                 Contrast::history),
    full_history("history-vs", history_in_memory, cycle_with_history<Durability::memory>,
                 Contrast::servers),
    full_history("history-binlog-vs", history_in_binlog, cycle_with_history<Durability::binlog>,
                 Contrast::servers),
    body_search("search-text", search_by_text, total_time),
    body_search("search-text-wait", search_by_text, stall),
    body_search("search-field", search_by_field,
                {total_time.name, &Sample::elapsed_by_field, Unit::time}),
    body_search("search-field-wait", search_by_field,
                {stall.name, &Sample::worst_by_field, Unit::time}),
};

}  // namespace

std::span<const Workload> history_workloads() {
  return history_table;
}

}  // namespace haricot::bench
