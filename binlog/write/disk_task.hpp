// The log's slow disk work, as values. The log decides on one task at a time, and whoever drives
// it runs that task: the server on its helper thread, a test whenever it likes.
#pragma once

#include <variant>

#include "binlog/format/checkpoint.hpp"
#include "binlog/write/writer.hpp"

namespace haricot::binlog {

/// Makes what has been written durable, and then says so in the checkpoint.
struct SyncTask {
  std::vector<std::shared_ptr<File>> files;
  Checkpoint checkpoint;
  /// The checkpoint must outlast a power cut, also where an older one would mostly do.
  bool pins_checkpoint = false;
};

/// Makes a spare segment.
struct PrepareTask {
  SegmentFile spare;
  /// Syncs are faster over space that has been written once.
  bool fill = false;
  /// By how much the files may still grow. To the log, a disk has no more free space than that.
  std::uint64_t room = UINT64_MAX;
  /// The result: the file system's free space afterwards, or nothing if it had no room.
  std::optional<std::uint64_t> available_after;
};

/// Makes a spare of a compacted segment, so that nobody else can take its space.
struct RecycleTask {
  SegmentFile old;
  std::uint32_t new_number = 0;
  /// The result: someone has removed the file, so there is no spare.
  bool was_missing = false;
};

/// Removes compacted segments, or a spare.
struct RemoveTask {
  std::vector<std::uint32_t> numbers;
  /// These are synced first. Or a power cut could bring back jobs whose room has been given up.
  std::vector<std::shared_ptr<File>> unsynced;
};

using DiskTask = std::variant<SyncTask, PrepareTask, RecycleTask, RemoveTask>;

/// After an exception the log must not be used again: a sync that failed cannot be retried.
void run(DiskTask& task, Disk& disk, CheckpointFile& checkpoint_file);

}  // namespace haricot::binlog
