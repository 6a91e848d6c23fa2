// haricot-cluster-simulator FIRST_SEED COUNT [--trace]
#include <cinttypes>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "tests/cluster/load/history.hpp"
#include "tests/cluster/simulator/simulation.hpp"
#include "tests/simulator/sequence/rules.hpp"

int main(int argc, char** argv) {
  using haricot::protocol::parse_number;
  const bool tracing = argc == 4 && std::string_view(argv[3]) == "--trace";
  const auto first = parse_number<std::uint64_t>(argc == 3 || tracing ? argv[1] : "");
  const auto count = parse_number<std::uint64_t>(argc == 3 || tracing ? argv[2] : "");
  if (!first || !count) {
    std::fputs("Usage: haricot-cluster-simulator FIRST_SEED COUNT [--trace]\n", stderr);
    return 2;
  }
  haricot::test::ClusterCoverage seen;
  std::uint64_t seed = *first;
  try {
    for (; seed < *first + *count; ++seed) {
      haricot::test::simulate_cluster(seed, tracing, seen);
    }
    fmt::print(
        "{} seeds passed: {} replies, {} requests in doubt, {} faults, {} changes of leader, {} "
        "handovers, {} long sweeps, {} trimmed logs; the longest pause was {:.2f} s\n",
        *count, seen.replies, seen.requests_in_doubt, seen.faults, seen.changes_of_leader,
        seen.handovers, seen.long_sweeps, seen.trimmed_logs,
        haricot::test::seconds(seen.longest_pause));
    fmt::print("Also {}\n", describe(seen.sequence));
    return 0;
  } catch (const haricot::test::Violation& violation) {
    std::printf("seed %" PRIu64 " breaks the promise: %s\n", seed, violation.what());
  } catch (const std::exception& failure) {
    std::printf("seed %" PRIu64 " failed: %s\n", seed, failure.what());
  }
  return 1;
}
