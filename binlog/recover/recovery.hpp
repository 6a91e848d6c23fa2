// Brings a log back after any kind of stop: replays it, and then leaves the files so that all that
// was replayed is durable and nothing lies behind it.
#pragma once

#include "binlog/recover/replay.hpp"
#include "binlog/write/log.hpp"

namespace haricot::binlog {

/// Bytes past the last whole record, which no sync had covered.
struct TornTail {
  Position at;
  std::uint64_t bytes = 0;
  /// Empty if the disk had no room for a copy.
  std::string kept_in;
};

struct Recovered {
  LogFiles files;
  std::optional<TornTail> torn_tail;
  std::vector<DamagedBody> damaged_bodies;
};

/// Fills the empty `queue`, and leaves it a copy. Throws `Refusal` on damage, having changed no
/// file. A torn tail is kept only if the files stay within `max_disk`.
Recovered recover(Disk& disk, const Checkpoint& checkpoint, storage::Queue& queue,
                  storage::WallClock clock, const Progress& progress,
                  std::optional<std::uint64_t> max_disk);

/// Says where the damage is, and what to do.
Refusal damage_refusal(const Disk& disk, const std::string& file, std::uint64_t offset,
                       std::string_view cause);

}  // namespace haricot::binlog
