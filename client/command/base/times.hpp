// Times as the command shows them to people, and the waits that people type in a backoff.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/times.hpp"

namespace haricot::command {

using protocol::Millis;

/// A backoff such as `steps:30s, 5m` as one word. Other text is only trimmed.
std::string backoff_in_seconds(std::string_view typed);

/// The two largest units, such as `1h05m`.
std::string format_duration(std::uint64_t seconds);

/// The same with fractions for less than a minute, such as `12ms` or `1.5s`.
std::string format_length(std::uint64_t millis);

/// In the local time zone, by a format of `strftime`.
std::string format_time(std::uint64_t unix_seconds, const char* format = "%F %T");

std::uint64_t unix_now();

}  // namespace haricot::command
