// The queue's notion of time. It is monotonic, and always passed in.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "protocol/times.hpp"

namespace haricot::storage {

using Duration = std::chrono::nanoseconds;
using protocol::longest_wait;
using protocol::Millis;
using Seconds = std::chrono::seconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::sys_time<Millis>;

inline constexpr TimePoint never = TimePoint::max();
/// In 2255. Later ones could not be counted in nanoseconds.
inline constexpr WallTime last_date{Millis(9'000'000'000'000)};

/// Turns the queue's monotonic times into nanoseconds since 1970, and back.
struct WallClock {
  /// The wall clock less the monotonic one.
  Duration offset{0};

  std::int64_t to_wall(TimePoint time) const { return (time.time_since_epoch() + offset).count(); }

  WallTime date_of(TimePoint time) const {
    return WallTime(std::chrono::floor<Millis>(Duration(to_wall(time))));
  }

  /// Held to the years 1970 to 2191, where adding a wait cannot overflow.
  TimePoint from_wall(std::int64_t wall) const {
    const Duration held(std::clamp<std::int64_t>(wall, 0, 7'000'000'000'000'000'000));
    return TimePoint(held - offset);
  }
};

}  // namespace haricot::storage
