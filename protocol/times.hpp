// The one grammar for lengths of time, on the wire and as people type them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/words.hpp"

namespace haricot::protocol {

using Millis = std::chrono::milliseconds;

/// No delay, TTR, pause or backoff is longer, so adding one to a clock cannot overflow.
inline constexpr Millis longest_wait = std::chrono::seconds(UINT32_MAX);

/// What differs between the places where a time is given.
struct TimeSyntax {
  /// What a number without a unit counts.
  Millis bare_unit = std::chrono::seconds(1);
  /// At most `longest_wait`.
  Millis most = longest_wait;
  /// The characters that may stand around a number or a unit.
  std::string_view padding = {};
};

/// For a time that is a whole argument of a program or of a library call.
inline constexpr TimeSyntax typed_seconds{.padding = blanks_and_line_ends};
/// For the server's `-f`, which counts milliseconds because beanstalkd's does.
inline constexpr TimeSyntax typed_millis{
    .bare_unit = Millis(1), .most = Millis(UINT32_MAX), .padding = white_space};

/// A bare number, such as `90` or `0.25`, or a sum of numbers with units, such as `500ms` or
/// `1h30m`. A number has up to three decimals. The units are ms, s, sec, m, min, h and d, in any
/// letter case.
std::optional<Millis> parse_time(std::string_view text, const TimeSyntax& syntax);

/// A time in an option on the wire. It has no blanks, and a bare number is seconds.
std::optional<Millis> parse_seconds(std::string_view word);
/// Always bare seconds, which every release of the server and the client reads.
std::string format_seconds(Millis time);

}  // namespace haricot::protocol
