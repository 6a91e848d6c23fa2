// The log's slow disk work, as values. The log decides on one chore at a time, and whoever drives
// it runs that chore: the server on its helper thread, a test whenever it likes.
#pragma once

#include <variant>

#include "binlog/mark.hpp"
#include "binlog/writer.hpp"

namespace haricot::binlog {

/// Makes what has been written durable, and then says so in the mark.
struct SyncChore {
  std::vector<std::shared_ptr<File>> files;
  Mark mark;
};

/// Makes a spare segment.
struct PrepareChore {
  SegmentFile spare;
  /// Syncs are faster over space that has been written once.
  bool fill = false;
  bool found_no_space = false;
};

/// Makes a spare of a compacted segment, so that nobody else can take its space.
struct RecycleChore {
  SegmentFile old;
  std::uint32_t new_number = 0;
};

/// Removes compacted segments, or a spare.
struct RemoveChore {
  std::vector<std::uint32_t> numbers;
};

using Chore = std::variant<SyncChore, PrepareChore, RecycleChore, RemoveChore>;

/// After an exception the log must not be used again: a sync that failed cannot be retried.
void run(Chore& chore, Disk& disk, MarkFile& mark_file);

}  // namespace haricot::binlog
