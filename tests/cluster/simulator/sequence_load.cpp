#include "tests/cluster/simulator/sequence_load.hpp"

namespace haricot::test {
namespace {

constexpr std::int64_t steady_period_ms = 400;
constexpr std::size_t largest_sequence_body = 250;

std::int64_t figure_in(const std::string& reply, std::string_view key) {
  const std::optional<std::string_view> value = yaml_value(reply, key);
  require(value.has_value(), fmt::format("there is no {} in '{}'", key, reply));
  return std::stoll(std::string(*value));
}

}  // namespace

SequenceLoad::SequenceLoad(SimulatedCluster& cluster, LogWitness& witness, std::uint64_t seed)
    : cluster_(cluster),
      witness_(witness),
      dice_(seed),
      maker_(dice_, witness.intents, {{"seq-a", "seq-b"}, {"seq-*"}, largest_sequence_body}) {}

void SequenceLoad::start() {
  ScriptedClient& client = cluster_.connect(cluster_.follower());
  const std::string reply = client(fmt::format(
      "add-schedule steady 1 tube=steady every={} missed=skip|s", steady_period_ms / 1000.0));
  first_time_ = figure_in(reply, "next-at-ms");
  client.close();
  for (SimulatedNode& node : cluster_.nodes) {
    clients_.emplace_back(cluster_, node, witness_, maker_, dice_);
  }
}

void SequenceLoad::finish() {
  std::ranges::for_each(clients_, &SequenceClient::wind_down);
  require(
      cluster_.run_until([&] { return std::ranges::all_of(clients_, &SequenceClient::is_done); }),
      "all faults are healed, and yet clients are not served");
  if (!cluster_.run_until([&] { return witness_.overdue().empty(); }, 2s)) {
    throw Violation(witness_.overdue());
  }
  ScriptedClient& client = cluster_.connect(cluster_.follower());
  audit_steady_schedule(client);
  audit_schedules(client);
  audit_groups(client);
  delete_jobs(client);
  audit_keys(client);
  client.close();
}

// This check needs nothing but replies. A time is missed only where clocks are a minute apart.
void SequenceLoad::audit_steady_schedule(ScriptedClient& client) {
  const Intents::Hold intent = witness_.intents.declare(Intent::pause_or_resume, "steady");
  const std::string schedule = client("pause-schedule steady|show-schedule steady");
  const std::int64_t runs = figure_in(schedule, "runs");
  const std::int64_t jobs =
      runs > 0 ? figure_in(client("stats-tube steady"), "current-jobs-ready") : 0;
  const std::int64_t last_time =
      std::max(figure_in(schedule, "last-at-ms"), first_time_ - steady_period_ms);
  const std::int64_t times = (last_time - first_time_) / steady_period_ms + 1;
  require(jobs == runs && (figure_in(schedule, "skipped") > 0 ? jobs < times : jobs == times),
          fmt::format("a schedule has had {} times and {} runs, and has put {} jobs", times, runs,
                      jobs));
}

void SequenceLoad::audit_schedules(ScriptedClient& client) {
  for (const auto& all = witness_.queue().schedules().all(); !all.empty();) {
    const std::string name = all.begin()->first;
    const Intents::Hold intent = witness_.intents.declare(Intent::pause_or_resume, name);
    client("pause-schedule " + name);
    const storage::Schedule& schedule = all.at(name);
    const storage::ScheduleProgress& progress = schedule.progress;
    require(client.figures("show-schedule " + name, {"runs", "skipped", "last-at-ms", "bytes"}) ==
                fmt::format("{} {} {} {}", progress.runs, progress.skipped,
                            progress.last.time_since_epoch().count(), schedule.body.size()),
            "schedule " + name + " is not as it was committed");
    require(client("remove-schedule " + name) == "DELETED" && !all.contains(name),
            "schedule " + name + " cannot be removed");
  }
}

void SequenceLoad::audit_groups(ScriptedClient& client) {
  const storage::Groups& groups = witness_.queue().groups();
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, group] : groups.all()) {
    counts[name] = group.done;
  }
  // The last member of one may expire meanwhile.
  for (const auto& [name, done] : counts) {
    const std::string shown = client.figures("show-group " + name, {"done"});
    require(groups.stored(name).done == 0 || shown == std::to_string(done),
            fmt::format("group {} counts {} as done, and not {}", name, shown, done));
  }
}

void SequenceLoad::delete_jobs(ScriptedClient& client) {
  const storage::Queue& queue = witness_.queue();
  const auto is_own = [](const storage::JobImage& job) { return job.tube.starts_with("seq-"); };
  std::string requests = "flush-tube steady all";
  for (const storage::Job* job = queue.find_job_from({}); job != nullptr;
       job = queue.find_job_from(next(job->id()))) {
    requests += is_own(job->image()) ? fmt::format("|force-delete {}", number(job->id())) : "";
  }
  client(requests);
  require(first_job_that(queue, is_own) == nullptr, "the cluster has lost a job");
}

void SequenceLoad::audit_keys(ScriptedClient& client) {
  const storage::KeptKeys& keys = witness_.queue().kept_keys();
  std::vector<Intents::Hold> intents;
  std::ranges::transform(maker_.tubes(), std::back_inserter(intents), [&](const std::string& tube) {
    return witness_.intents.declare(Intent::free_key, tube);
  });
  std::string requests = "list-keys *";
  for (const auto* key = keys.find_from({}); key != nullptr; key = keys.find_from(next(key->id))) {
    requests += fmt::format("|free-key {} key={}", key->name().first, key->name().second);
  }
  client(requests);
  require(keys.empty(), "the cluster has lost a kept key");
  require(client.figures("stats", {"current-kept-keys", "current-groups", "current-schedules"}) ==
              "? ? ?",
          "a key, a group or a schedule has come back, or does not go");
}

}  // namespace haricot::test
