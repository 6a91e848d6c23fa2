// One seeded life of a server: the real queue, sessions, commit gate and binlog over a simulated
// disk, with random clients, crashes, handovers and sync modes, and with or without `--max-disk`.
#pragma once

#include "tests/simulator/coverage.hpp"

namespace haricot::test {

/// Throws if a promise is broken. The same seed gives the same run.
void simulate(std::uint64_t seed, Coverage& coverage);

}  // namespace haricot::test
