// Holds a finished history against the cluster's promise. Each function throws `Violation`.
#pragma once

#include "tests/cluster/load/history.hpp"

namespace haricot::test {

/// The jobs of a closed connection or a lost node must be ready within this time: 3 s for a new
/// leader, 3 s in which it gives the node up, and a second to spare.
inline constexpr Time longest_hold_after_close = 7s;
/// A client may hear of its close a little after the cluster is well again.
inline constexpr Time lateness_of_a_close = 1s;

/// No id is issued twice, no put makes two jobs, and for each job there is an order of the requests
/// that agrees with their times and replies. So nothing acknowledged is lost, nothing is done
/// twice, no read is stale, and only a holder settles a job.
void check_jobs(const History& history);

/// Only the clients of a lost node are closed, no wait ends early, and without a majority nothing
/// is answered that depends on the queue.
void check_connections(const History& history);

/// For each fault, the longest that it kept a client of a surviving node waiting. If it left no
/// majority or no node, the time from its healing to the first put.
std::vector<Time> measure_pauses(const History& history);
/// No client was kept waiting for longer than its fault allows.
void check_pauses(const History& history);

}  // namespace haricot::test
