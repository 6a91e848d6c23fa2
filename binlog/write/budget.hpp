// The arithmetic that lets a full disk be drained.
//
// Reservations, timeouts and deletes cannot be refused, and each writes a record. Only compaction
// wins that space back, and it first needs room for what is live in the oldest segment. So:
//   1. Nothing but compaction may touch that much of the free space: the reserve.
//   2. Live data may grow only while compacting the whole log would free more than the reserve.
// Under these two rules a change may have to wait for compaction, but never for more disk.
#pragma once

#include <algorithm>
#include <cstdint>

namespace haricot::binlog {

struct Budget {
  /// Of all segments and spares, and how much of it is unwritten.
  std::uint64_t capacity = 0;
  std::uint64_t free = 0;
  std::uint64_t live = 0;
  std::uint64_t largest_record = 0;
  std::uint64_t largest_segment = 0;
  std::uint64_t segments = 0;

  /// More than any record takes that is not a whole job.
  static constexpr std::uint64_t step = 1024;

  /// What was written and is not live.
  std::uint64_t garbage() const { return capacity - std::min(capacity, free + live); }

  /// A segment's last record may run on past its end, and a move may add a boundary per segment.
  std::uint64_t reserve() const {
    return std::min(live, largest_segment + largest_record) + 32 * segments;
  }

  /// With nothing live there is nothing to change.
  bool allows_step() const { return live == 0 || free >= reserve() + step; }

  /// The free space that it takes to add a record and leave `slack` beyond the reserve.
  std::uint64_t free_needed(std::uint64_t size, std::uint64_t slack) const {
    Budget after = *this;
    after.live += size;
    after.largest_record = std::max(largest_record, size);
    return size + after.reserve() + step + slack;
  }

  /// What compacting the whole log would leave free. The current segment cannot be compacted.
  std::uint64_t attainable() const {
    return free + garbage() - std::min(free + garbage(), largest_segment);
  }

  bool affords(std::uint64_t needed) const { return free >= needed && attainable() >= needed; }

  /// Rewriting the whole log to fit in a few more jobs would leave no time for the workers.
  bool worth_compacting_for(std::uint64_t needed) const {
    return attainable() >= needed && garbage() >= live / 4;
  }
};

}  // namespace haricot::binlog
