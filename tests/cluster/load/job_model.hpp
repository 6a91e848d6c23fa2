// What may happen to one job: the protocol's rules, and what the promise adds for lost clients.
#pragma once

#include "tests/cluster/load/history.hpp"

namespace haricot::test {

/// From when the jobs of a connection may be taken back, and by when they must have been.
struct HoldEnds {
  Time from = forever;
  Time by = forever;
  /// Only if the client itself hung up does that count as an attempt.
  bool may_count = false;
};

/// All that the history has on one job.
struct JobRecord {
  const History& history;
  /// For each connection.
  const std::vector<HoldEnds>& hold_ends;
  std::uint64_t id = 0;
  const Operation* put = nullptr;
  /// Those that name it, and those on its tube that tell of it or may change it. In order.
  std::vector<const Operation*> operations;
  /// Reserves in doubt, any of which may have got it.
  std::vector<const Operation*> unseen_reserves;

  /// The latest that an operation can have taken effect.
  Time latest(const Operation& operation) const;
};

struct JobModel {
  /// For `holder`: the connection of one of the `unseen_reserves`.
  static constexpr std::size_t unseen = SIZE_MAX;

  JobFigures figures;
  std::size_t holder = 0;
  /// The earliest that its TTR or delay may end.
  Time due = forever;
  std::size_t unseen_reserves = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const JobModel&) const = default;

  /// What it is after the operation, or nothing if it would have given another reply.
  std::optional<JobModel> after(const Operation& operation, const JobRecord& record) const;
  /// All that it can become in one step by `time`, with no operation that the history shows.
  std::vector<JobModel> drifts(Time time, const JobRecord& record) const;
};

/// Whether the reply says that the operation has changed nothing of this job.
bool only_looks(const Operation& operation, const JobRecord& record);
/// Whether it may or may not have changed the job, for all that its reply says.
bool is_optional(const Operation& operation, const JobRecord& record);

}  // namespace haricot::test
