// Durations as people type and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace haricot::command {

using Millis = std::chrono::milliseconds;

/// Such as `90`, `0.25`, `500ms`, `5m`, `1h30m` or `2d`, up to 4294967295 seconds.
std::optional<Millis> parse_duration(std::string_view typed);

/// Rewrites the waits in a backoff such as `steps:30s,5m` as the seconds that the server takes.
std::string backoff_in_seconds(std::string_view typed);

/// The two largest units, such as `1h05m`.
std::string format_duration(std::uint64_t seconds);

/// In the local time zone, by a format of `strftime`.
std::string format_time(std::uint64_t unix_seconds, const char* format = "%F %T");

std::uint64_t unix_now();

}  // namespace haricot::command
