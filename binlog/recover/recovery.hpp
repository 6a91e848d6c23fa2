// Brings a log back after any kind of stop: replays it, and then leaves the files so that all that
// was replayed is durable and nothing lies behind it.
#pragma once

#include "binlog/recover/replay.hpp"
#include "binlog/write/writer.hpp"

namespace haricot::binlog {

/// Bytes past the last whole record, which no sync had covered.
struct TornTail {
  Position at;
  std::uint64_t bytes = 0;
  /// Empty if the disk had no room for a copy.
  std::string kept_in;
};

/// What a log goes on from.
struct Recovered {
  CheckpointFile checkpoint_file;
  LiveIndex live;
  /// From the first segment to the last spare.
  std::vector<SegmentFile> segments;
  /// Compacted, but not yet removed.
  std::vector<SegmentFile> retired;
  std::optional<TornTail> torn_tail;
};

/// Throws `Refusal` on damage, having changed no file.
Recovered recover(Disk& disk, const Checkpoint& checkpoint, storage::Queue& queue, WallClock clock,
                  const Progress& progress);

/// Says where the damage is, and what to do.
Refusal damage_refusal(const Disk& disk, const std::string& file, std::uint64_t offset,
                       std::string_view cause);

}  // namespace haricot::binlog
