#include "tests/cluster/simulator/simulation.hpp"

#include "tests/cluster/load/checker.hpp"
#include "tests/cluster/simulator/faults.hpp"
#include "tests/cluster/simulator/sequence_load.hpp"
#include "tests/cluster/simulator/simulated_load.hpp"

namespace haricot::test {
namespace {

constexpr std::uint64_t size_of_a_head = 1000;

class ClusterSimulation {
 public:
  ClusterSimulation(std::uint64_t seed, bool tracing, ClusterCoverage& coverage)
      : coverage_(coverage),
        dice_(seed),
        cluster_(dice_.pick<std::size_t>({3, 3, 3, 3, 2, 4}), dice_.below(UINT64_MAX)),
        load_(dice_.below(UINT64_MAX), cluster_.nodes.size()) {
    cluster_.timeline.tracing = tracing;
  }

  ~ClusterSimulation() {
    for (const Operation& operation : history_.operations) {
      if (cluster_.timeline.tracing) {
        fmt::print("{}\n", history_.describe(operation));
      }
    }
  }

  void run() {
    choose_settings();
    cluster_.start();
    clients_.poke();
    sequence_.start();
    for (auto faults = 1 + dice_.below(5); faults > 0; --faults) {
      cluster_.run_for(between(dice_, 0s, dice_.pick<Time>({500ms, 500ms, 500ms, 8s})));
      stir_up();
      history_.faults.push_back(Faults(cluster_, largest_skew_).run_any());
    }
    if (dice_.one_in(3)) {
      // The audit is then of what the log alone holds.
      history_.faults.push_back(Faults(cluster_, largest_skew_).run_blackout());
    }
    load_.stage.long_sweep_at.reset();
    sequence_.finish();
    while (!load_.finish(cluster_.now())) {
      clients_.poke();
      cluster_.run_for(200ms);
    }
    check_jobs(history_);
    check_connections(history_);
    check_pauses(history_);
    check_log_at_rest();
    count();
  }

 private:
  void choose_settings() {
    load_.stage.pace = dice_.pick<Time>({300ms, 1s, 3s});
    load_.stage.largest_body = dice_.pick<std::size_t>({300, 300, 20'000, 200'000, 2'000'000});
    cluster_.etcd.commit_time = dice_.pick<Time>({1ms, 3ms, 3ms, 15ms});
    for (Route& route : cluster_.routes) {
      route.latency = dice_.pick<Time>({200us, 200us, 1ms, 5ms});
    }
    const auto slack = dice_.pick<std::uint64_t>({1000, 10'000, 100'000});
    for (SimulatedNode& node : cluster_.nodes) {
      node.settings.trim_slack = slack;
      node.settings.segment_size = slack / dice_.pick({1U, 4U, 8U});
      node.limits.max_job_size = load_.stage.largest_body;
      node.drift = static_cast<std::int64_t>(dice_.below(2001)) - 1000;
      node.skew = between(dice_, -largest_skew_, largest_skew_);
    }
  }

  /// Has much going on when the next fault strikes.
  void stir_up() {
    if (dice_.one_in(8)) {
      load_.stage.long_sweep_at = dice_.below(cluster_.nodes.size());
      coverage_.long_sweeps += cluster_.run_until([&] { return !load_.stage.long_sweep_at; });
      cluster_.run_for(between(dice_, 0s, 2 * cluster_.etcd.commit_time + 2ms));
    } else {
      clients_.rush(between(dice_, 1ms, 10 * cluster_.etcd.commit_time));
    }
  }

  /// With no job left, the log must be as small as its settings say, whatever has passed through
  /// it. Nodes keep a note only until the head shows that its relay has confirmed it, or is gone.
  void check_log_at_rest() {
    cluster_.run_for(1s);
    const SimulatedNode& leader = cluster_.leader();
    const std::uint64_t live = leader.status().bytes;
    require(live == witness_.live_bytes(),
            fmt::format("the leader counts {} live bytes for {}", live, witness_.live_bytes()));
    const EtcdStore& store = cluster_.etcd.store;
    const std::uint64_t most = 2 * (live + leader.settings.trim_slack) + size_of_a_head;
    if (!cluster_.run_until([&] { return store.live_bytes() <= most; }, 2min)) {
      throw Violation(fmt::format("etcd holds {} bytes for {} live", store.live_bytes(), live));
    }
    cluster_.run_for(2s);
    const server::cluster::Keys keys(leader.settings.cluster);
    const auto head = decode_head(store.get(keys.head).value(), keys);
    const auto has_confirmed_all = [&](auto& relay) { return relay.confirmed == head.sequence; };
    if (head.relays.size() != cluster_.nodes.size() ||
        !std::ranges::all_of(head.relays, has_confirmed_all)) {
      throw Violation("a cluster at rest still keeps notes");
    }
    coverage_.trimmed_logs += head.floor > 1 ? 1 : 0;
  }

  void count() {
    for (const Operation& operation : history_.operations) {
      ++(operation.is_in_doubt() ? coverage_.requests_in_doubt : coverage_.replies);
    }
    coverage_.faults += history_.faults.size();
    coverage_.changes_of_leader += cluster_.leader().status().term - 1;
    for (const SimulatedNode& node : cluster_.nodes) {
      coverage_.handovers += node.handovers;
    }
    const std::vector<Time> pauses = measure_pauses(history_);
    for (std::size_t index = 0; index < pauses.size(); ++index) {
      if (const Fault& fault = history_.faults[index]; fault.leaves_majority && !fault.lost.all()) {
        coverage_.longest_pause = std::max(coverage_.longest_pause, pauses[index]);
      }
    }
  }

  ClusterCoverage& coverage_;
  Dice dice_;
  SimulatedCluster cluster_;
  Load load_;
  History& history_ = load_.stage.history;
  SimulatedLoad clients_{cluster_, load_};
  /// With the larger, one clock may be so far ahead of another that a schedule misses times.
  Time largest_skew_ = dice_.pick<Time>({2s, 2s, 2s, 50s});
  LogWitness witness_{cluster_, coverage_.sequence};
  SequenceLoad sequence_{cluster_, witness_, dice_.below(UINT64_MAX)};
};

}  // namespace

void simulate_cluster(std::uint64_t seed, bool tracing, ClusterCoverage& coverage) {
  ClusterSimulation(seed, tracing, coverage).run();
}

}  // namespace haricot::test
