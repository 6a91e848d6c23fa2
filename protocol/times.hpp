// Lengths of time as text.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace haricot::protocol {

using Millis = std::chrono::milliseconds;

/// No delay, TTR, pause or backoff is longer, so adding one to a clock cannot overflow.
inline constexpr Millis longest_wait = std::chrono::seconds(UINT32_MAX);

/// Seconds up to `longest_wait`, with up to three decimals.
std::optional<Millis> parse_seconds(std::string_view word);
std::string format_seconds(Millis time);

}  // namespace haricot::protocol
