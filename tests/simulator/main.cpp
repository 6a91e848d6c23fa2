// haricot-simulator FIRST_SEED COUNT
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "protocol/words.hpp"
#include "tests/simulator/sequence/rules.hpp"
#include "tests/simulator/simulation.hpp"

int main(int argc, char** argv) {
  using haricot::protocol::parse_number;
  const auto first = parse_number<std::uint64_t>(argc == 3 ? argv[1] : "");
  const auto count = parse_number<std::uint64_t>(argc == 3 ? argv[2] : "");
  if (!first || !count) {
    std::fputs("Usage: haricot-simulator FIRST_SEED COUNT\n", stderr);
    return 2;
  }
  haricot::test::Coverage seen;
  std::uint64_t seed = *first;
  try {
    spdlog::set_level(spdlog::level::off);
    for (; seed < *first + *count; ++seed) {
      haricot::test::simulate(seed, seen);
    }
    fmt::print(
        "{} seeds passed: {} puts acknowledged and {} refused, {} crashes ({} in recovery, {} "
        "power cuts, {} disk errors), {} torn tails, {} records moved, {} upgrades from format 1, "
        "{} finished jobs kept\n",
        *count, seen.acknowledged_puts, seen.refused_puts, seen.crashes, seen.crashes_in_recovery,
        seen.power_cuts, seen.disk_errors, seen.torn_tails, seen.records_moved, seen.upgrades,
        seen.finished_jobs_kept);
    fmt::print(
        "Also {} handovers and {} given up in the pause, with {} held replies, {} unread requests, "
        "{} waiting workers, {} sweeps, {} syncs owed, {} logs with bodies in parts, {} full "
        "logs\n",
        seen.handovers, seen.handovers_given_up, seen.held_replies, seen.unread_requests,
        seen.waiting_workers, seen.sweeps, seen.syncs_owed, seen.bodies_in_parts, seen.full_logs);
    fmt::print(
        "Under --max-disk {} bodies read and {} lost, {} records damaged, {} bodies awaited in a "
        "handover, {} lives that ended at the limit\n",
        seen.bodies_read, seen.bodies_lost, seen.records_damaged, seen.awaited_bodies,
        seen.lives_at_limit);
    fmt::print("With {} steps of the wall clock, {}, {} missed and {} refused\n", seen.clock_steps,
               describe(seen.sequence), seen.sequence.times_missed, seen.sequence.times_refused);
  } catch (const std::exception& failure) {
    std::printf("seed %llu failed: %s\n", static_cast<unsigned long long>(seed), failure.what());
    return 1;
  }
  return 0;
}
