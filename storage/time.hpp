// The queue's notion of time. It is monotonic, and always passed in.
#pragma once

#include <chrono>
#include <cstdint>

#include "protocol/times.hpp"

namespace haricot::storage {

using Duration = std::chrono::nanoseconds;
using protocol::longest_wait;
using protocol::Millis;
using Seconds = std::chrono::seconds;
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr TimePoint never = TimePoint::max();

}  // namespace haricot::storage
