// What changes in a schedule as its times come, as plain values.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/time.hpp"

namespace haricot::storage {

enum class JobId : std::uint64_t;

/// What came of one of a schedule's times. The values are stored.
enum class RunResult : std::uint8_t { none, put, overlap, missed, duplicate, refused };

/// Its times are the wall clock's, and stay as they are when that clock steps.
struct ScheduleProgress {
  WallTime next;
  /// The last time that came. 1970 if none has.
  WallTime last;
  JobId last_job{};
  std::uint64_t runs = 0;
  std::uint64_t skipped = 0;
  std::uint64_t refused = 0;
  RunResult last_result = RunResult::none;
  /// The server's number for the cause, if `refused` is not 0.
  std::uint8_t last_refusal = 0;
  bool is_paused = false;

  bool operator==(const ScheduleProgress&) const = default;
};

struct ScheduleAdvanced {
  std::string_view name;
  ScheduleProgress progress;
};

}  // namespace haricot::storage
