// What an operator chooses about a log.
#pragma once

#include <optional>

#include "storage/time.hpp"

namespace haricot::binlog {

inline constexpr storage::Millis default_sync_interval{50};

struct LogSettings {
  std::uint32_t segment_size = 10U << 20;
  /// How long a record may stay unsynced. With none, only finished segments are synced.
  std::optional<storage::Millis> sync_interval = default_sync_interval;

  /// The most that the files may take. With it, the queue's `BodyCache` must be on.
  std::optional<std::uint64_t> max_disk;

  /// Whether replies wait for a sync.
  bool always_sync() const { return sync_interval == storage::Millis(0); }
};

}  // namespace haricot::binlog
