// What runs have been through, to show that they reach the hard cases.
#pragma once

#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

struct Coverage {
  std::uint64_t acknowledged_puts = 0;
  std::uint64_t refused_puts = 0;
  std::uint64_t crashes = 0;
  std::uint64_t power_cuts = 0;
  std::uint64_t disk_errors = 0;
  std::uint64_t crashes_in_recovery = 0;
  std::uint64_t torn_tails = 0;
  std::uint64_t records_moved = 0;
  /// Starts that moved a log from format 1.
  std::uint64_t upgrades = 0;
  /// Over a clean stop.
  std::uint64_t finished_jobs_kept = 0;

  std::uint64_t handovers = 0;
  std::uint64_t handovers_given_up = 0;
  /// What their pauses have met.
  std::uint64_t held_replies = 0;
  std::uint64_t unread_requests = 0;
  std::uint64_t waiting_workers = 0;
  std::uint64_t sweeps = 0;
  std::uint64_t syncs_owed = 0;
  std::uint64_t bodies_in_parts = 0;
  std::uint64_t full_logs = 0;
  std::uint64_t awaited_bodies = 0;

  /// Under `--max-disk`.
  std::uint64_t bodies_read = 0;
  std::uint64_t bodies_lost = 0;
  std::uint64_t records_damaged = 0;
  std::uint64_t lives_at_limit = 0;

  SequenceCoverage sequence;
  std::uint64_t clock_steps = 0;
};

}  // namespace haricot::test
