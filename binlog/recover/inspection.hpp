// Reads all that is intact in a log, whatever is damaged, and changes nothing.
#pragma once

#include "binlog/recover/open.hpp"

namespace haricot::binlog {

struct Damage {
  std::string file;
  std::uint64_t offset = 0;
  std::string_view cause;
  /// Where reading went on. Empty if nothing intact follows.
  std::optional<Position> resumed;
};

struct Inspection {
  /// All that keeps a server from starting.
  std::vector<Damage> damage;
  /// A server would cut the log here, and start.
  std::optional<Position> torn_tail;

  std::uint64_t live_bytes = 0;
  std::uint64_t dead_bytes = 0;
  std::uint64_t file_bytes = 0;

  /// Jobs that are known to have existed, and of which no whole record is left.
  std::vector<storage::JobId> lost;
  /// Jobs that were restored, but may have been changed or deleted in a part that is damaged.
  std::vector<storage::JobId> doubtful;
  /// A server would bury these jobs, and start.
  std::vector<DamagedBody> damaged_bodies;
  /// Reads from the inspected files what the queue has left there.
  BodySource bodies;
};

/// Fills the empty `queue`. Throws `Refusal` if the folder holds no finished log of this format.
Inspection inspect(Disk& disk, storage::Queue& queue, storage::WallClock clock,
                   const Progress& progress);

/// Writes what `inspect` has put in `queue` to an empty folder.
void write_salvaged(Disk& target, storage::Queue& queue, const OpenOptions& options,
                    const BodySource& bodies = nullptr);

}  // namespace haricot::binlog
