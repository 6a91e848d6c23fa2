// The arithmetic that lets a full disk be drained.
//
// Reservations, timeouts and deletes cannot be refused, and each writes a record. Only compaction
// wins that space back, and it first needs room to copy what is live in the oldest segment. So:
//   1. Nothing but compaction may touch that much of the free space: the reserve.
//   2. Live data may grow only while compacting the whole log would free more than the reserve.
// Under these two rules a delete may have to wait for compaction, but never for more disk.
//
// A job's record leaves out what is at its default, so a job also grows when it is reserved, fails
// or is buried. New jobs are admitted only while there is room for that growth too, so these steps
// do not wait for more disk either. On a disk with plenty of space, only the room for every job to
// fail is allocated in advance. If another program then takes all the space, and the jobs outgrow
// that room and the spares, rule 2 puts off further failures until deletes have made room.
// Reservations are put off only after that, so new workers can still reach jobs to delete.
#pragma once

#include <algorithm>
#include <cstdint>

#include "binlog/format/encoder.hpp"
#include "storage/journal.hpp"

namespace haricot::binlog {

struct Budget {
  /// Of all segments and spares.
  std::uint64_t capacity = 0;
  /// What is unwritten, less what copying the jobs that have grown will take beyond their records.
  std::uint64_t free = 0;
  /// What all that is live would take if they were written now, and what is set aside.
  std::uint64_t live = 0;
  /// What they may still grow by, as far as the log must have it allocated.
  std::uint64_t growth_room = 0;
  std::uint64_t largest_record = 0;
  std::uint64_t largest_segment = 0;
  std::uint64_t segments = 0;
  /// Some of the garbage has been kept for finished jobs.
  bool holds_history = false;

  /// More than any step takes, its job's growth included.
  static constexpr std::uint64_t step = 1280;
  /// A moved record may be cut by a segment's end, and then needs another frame header.
  static constexpr std::uint64_t boundary_cost = 32;
  /// Failures stop while this part of a segment is left for reservations.
  static constexpr std::uint64_t reservations_share = 16;

  /// What compaction could win back, were no segment current.
  std::uint64_t garbage() const { return capacity - std::min(capacity, free + live); }

  /// A segment's last record may run on past its end.
  std::uint64_t reserve() const {
    return std::min(live, largest_segment + largest_record) + boundary_cost * segments;
  }

  /// What compacting the whole log would leave free. The current segment cannot be compacted.
  std::uint64_t attainable() const {
    return free + garbage() - std::min(free + garbage(), largest_segment);
  }

  bool allows(storage::Step kind) const {
    // With nothing live there is nothing to change.
    if (live == 0) {
      return true;
    }
    const std::uint64_t needed = reserve() + step;
    if (kind == storage::Step::removal || free < needed) {
      return free >= needed;
    }
    // Growth adds to the live data, and in a small log to the reserve as well.
    const std::uint64_t growth = 2 * max_status_size;
    const std::uint64_t left_for_reservations =
        kind == storage::Step::other ? std::min(live, largest_segment) / reservations_share : 0;
    return attainable() >= needed + growth + left_for_reservations;
  }

  /// The free space that it takes to add a record and leave `slack` beyond the reserve.
  std::uint64_t free_needed(std::uint64_t size, std::uint64_t slack) const {
    return free_needed(size, size, slack);
  }

  /// The same for `size` bytes of records, of which the largest has `record`.
  std::uint64_t free_needed(std::uint64_t size, std::uint64_t record, std::uint64_t slack) const {
    Budget after = *this;
    after.live += size + growth_room;
    after.largest_record = std::max(largest_record, record);
    return size + growth_room + after.reserve() + step + slack;
  }

  bool affords(std::uint64_t needed) const { return free >= needed && attainable() >= needed; }

  /// Compaction starts here, which keeps the files within twice the live data and a few segments.
  /// So much of the garbage counts as live as is `kept` for the history.
  bool is_wasteful(std::uint64_t kept = 0) const {
    return garbage() > kept + (live + kept) / 2 + largest_segment;
  }

  /// On a full disk, puts wait for compaction only if a fifth of what it reads is garbage.
  /// Rewriting the whole log to fit in a few more jobs would leave no time for the workers. The
  /// history must never cost a put, so the log is rewritten once for the room that it takes.
  bool worth_compacting_for(std::uint64_t needed) const {
    return attainable() >= needed && (garbage() >= live / 4 || holds_history);
  }
};

}  // namespace haricot::binlog
