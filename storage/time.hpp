// The queue's notion of time. It is monotonic, and always passed in.
#pragma once

#include <chrono>
#include <cstdint>

namespace haricot::storage {

using Duration = std::chrono::nanoseconds;
using Millis = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr TimePoint never = TimePoint::max();

/// No delay, TTR, pause or backoff is longer, so adding one to a clock cannot overflow.
inline constexpr Millis longest_wait = Seconds(UINT32_MAX);

}  // namespace haricot::storage
