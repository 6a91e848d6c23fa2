// The workloads that show what weights, lanes and patterns cost. On the plain side the same
// commands and bodies go to one tube that has no settings.
#include <array>
#include <numeric>

#include <fmt/format.h>

#include "bench/tenant_load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

// The same at every size, so that only the number of tubes or lanes differs. It gives each of
// 100,000 lanes two jobs, so none runs dry.
constexpr std::size_t tenant_backlog = 200'000;

// Without settings, a workload shows how much of its cost comes from having many tubes at all.
enum class Settings { none, given };

std::string tenant_tube(std::size_t tenant) {
  return fmt::format("tenant-{}", tenant);
}

std::string shared_tube(std::size_t /*tenant*/) {
  return "tenant-all";
}

std::vector<std::size_t> each_once(std::size_t tenants) {
  std::vector<std::size_t> numbers(tenants);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::size_t weight_of(std::size_t tenant) {
  return 1 + tenant % 9;
}

void require_backlog_in_each_tube(const Server& server, std::size_t tubes) {
  Connection connection = server.connect();
  for (std::size_t tenant = 0; tenant < tubes; ++tenant) {
    if (connection.call("stats-tube " + tenant_tube(tenant)).count("current-jobs-ready") == 0) {
      throw std::runtime_error(tenant_tube(tenant) + " ran out of jobs");
    }
  }
}

// Jobs come in proportion to the weights, as they leave, so that every tube keeps a backlog.
template <Settings settings>
Sample weighted_tubes(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  const std::size_t tubes = trial.is_plain ? 1 : trial.size;
  if (!trial.is_plain && settings == Settings::given) {
    const auto request = [](std::size_t tenant) {
      return fmt::format("configure-tube {} weight={}\r\n", tenant_tube(tenant), weight_of(tenant));
    };
    server.connect().repeat(tubes, request, {"CONFIGURED"});
  }
  Tenants tenants{.tube = trial.is_plain ? shared_tube : tenant_tube};
  for (std::size_t tenant = 0; tenant < trial.size; ++tenant) {
    tenants.numbers.insert(tenants.numbers.end(), weight_of(tenant), tenant);
  }
  TenantLoad load(server, std::move(tenants));
  load.watch(tubes);
  load.fill(tenant_backlog);
  const Sample sample = load.measure(trial.time);
  if (!trial.is_plain) {
    require_backlog_in_each_tube(server, tubes);
  }
  return sample;
}

Sample lanes_by_field(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Connection observer = server.connect();
  if (!trial.is_plain) {
    observer.call("configure-tube default lane-by=/tenant_id").expect("CONFIGURED");
  }
  TenantLoad load(server, {.numbers = each_once(trial.size)});
  const double before = server.resident_bytes();
  load.fill(tenant_backlog);
  const double growth = server.resident_bytes() - before;
  Sample sample = load.measure(trial.time);
  sample.bytes_each = growth / static_cast<double>(trial.size);
  if (!trial.is_plain) {
    observer.call("stats-tube default").expect_count("current-lanes", trial.size);
  }
  return sample;
}

// They nest as numbers do: tenant-*, tenant-5*, tenant-54*, tenant-543*. Each level gives a key of
// its own, so a tube inherits from all of them.
void configure_patterns(const Server& server, std::size_t patterns) {
  static constexpr std::array keys{"weight", "max-bytes", "max-jobs", "max-reserved"};
  // No tube comes near such a limit.
  static constexpr std::size_t least_value = 100'000;
  const auto request = [](std::size_t pattern) {
    const std::string digits = pattern == 0 ? "" : std::to_string(pattern);
    return fmt::format("configure-tube tenant-{}* {}={}\r\n", digits, keys.at(digits.size()),
                       least_value + pattern);
  };
  Connection connection = server.connect();
  connection.repeat(patterns, request, {"CONFIGURED"});
  const std::string tube = tenant_tube(patterns - 1);
  connection.call("use " + tube).expect("USING " + tube);
  connection.call("stats-tube " + tube).expect_count("weight", least_value);
}

// Each job makes a tube, which goes when the job is deleted. So each pays for a look-up.
template <Settings settings>
Sample passing_tubes(const Trial& trial) {
  constexpr std::size_t names = 100'000;
  const Server server = trial.start(Durability::memory);
  if (!trial.is_plain && settings == Settings::given) {
    configure_patterns(server, trial.size);
  }
  TenantLoad load(server, {.numbers = each_once(names),
                           .tube = trial.is_plain ? shared_tube : tenant_tube,
                           .is_watched_briefly = true});
  return load.measure(trial.time);
}

// A tube with no job, user or watcher does not exist, so these have a watcher.
Sample empty_tubes(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  Connection connection = server.connect();
  const auto watch = [](std::size_t tube) { return fmt::format("watch tube-{}\r\n", tube); };
  const double before = server.resident_bytes();
  connection.repeat(trial.size, watch, {"WATCHING"});
  return {.bytes_each = (server.resident_bytes() - before) / static_cast<double>(trial.size)};
}

constexpr Workload tenant_cost(std::string_view name, std::string_view title,
                               Sample (*run)(const Trial&), std::size_t size) {
  return {name, title, cpu_per_job, run, size, Contrast::tenants};
}

constexpr Figure bytes_per_tenant{"bytes per tenant, with jobs", &Sample::bytes_each, Unit::count};
constexpr Figure bytes_per_tube{"resident bytes each", &Sample::bytes_each, Unit::count};

constexpr auto tenant_table = std::to_array<Workload>({
    tenant_cost("weights", "{} weighted tubes", weighted_tubes<Settings::given>, 10'000),
    tenant_cost("weights-tenth", "{} weighted tubes", weighted_tubes<Settings::given>, 1'000),
    tenant_cost("weights-none", "{} tubes with no weight", weighted_tubes<Settings::none>, 10'000),
    tenant_cost("lanes", "{} lanes", lanes_by_field, 100'000),
    tenant_cost("lanes-tenth", "{} lanes", lanes_by_field, 10'000),
    tenant_cost("patterns", "A new tube for each job, {} patterns", passing_tubes<Settings::given>,
                1'000),
    tenant_cost("patterns-tenth", "A new tube for each job, {} patterns",
                passing_tubes<Settings::given>, 100),
    tenant_cost("patterns-none", "A new tube for each job, no pattern",
                passing_tubes<Settings::none>, 0),
    {"lane-memory", "{} lanes", bytes_per_tenant, lanes_by_field, 100'000, Contrast::tenants},
    {"tube-memory", "{} empty tubes with a watcher", bytes_per_tube, empty_tubes, 10'000},
});

}  // namespace

std::span<const Workload> tenant_workloads() {
  return tenant_table;
}

}  // namespace haricot::bench
