// Takes a new job in, for a client or for a schedule: its key, the server's limits, and the put.
#pragma once

#include "server/commands/execute.hpp"

namespace haricot::server {

struct Insertion {
  /// The views point into the arguments. It names no tube unless the options do.
  static Insertion of(const protocol::Options& options, std::string_view body,
                      storage::TimePoint now);

  /// Without a tube, it goes to the one that the caller uses.
  storage::JobImage image;
  std::optional<protocol::OnDuplicate> on_duplicate;
  bool ignores_key_by = false;
  /// The finished job that it runs again.
  const storage::FinishedJob* rerun = nullptr;
};

/// Gives a `result::Number` that is `inserted`, `exists` or `replaced`, unless the job is refused
/// or must wait. `caller` is null for a schedule. A job's `advance` is stored with it, and learns
/// its id.
Result insert(Context& context, Caller* caller, Insertion& job,
              storage::ScheduleAdvanced* advance = nullptr);

/// What keeps a new body from being taken into memory, if anything does.
std::optional<Result> obstacle_to_memory(Context& context, const Caller* caller, std::size_t size,
                                         const storage::FinishedJob* rerun = nullptr);
/// Null for a small body. Each try of a command has the same block.
const storage::SharedBody* block_for(Caller& caller, std::string_view body);

}  // namespace haricot::server
