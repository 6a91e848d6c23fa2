// The expressions of crontab(5), such as `30 2 * * mon-fri`. There are no time zones here, so that
// a client can check an expression; `server/calendar/` finds its times.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace haricot::protocol {

/// In bytes, without the blanks and line ends around it.
inline constexpr std::size_t max_cron = 256;

/// Bit N of a field is set if the field has the value N. Sunday is 0.
struct Cron {
  std::uint64_t minutes = 0;
  std::uint32_t hours = 0;
  std::uint32_t days = 0;
  std::uint16_t months = 0;
  std::uint8_t weekdays = 0;
  /// Neither day field begins with `*`. A day then needs to match only one of them, not both.
  bool either_day = false;
  /// Neither the minute nor the hour begins with `*`. Such a time runs once if the clock repeats
  /// it.
  bool fixed_time = false;
  /// As it was typed, in lower case and with single spaces.
  std::string text;

  bool operator==(const Cron&) const = default;
};

struct CronFault {
  /// `minute`, `hour`, `day-of-month`, `month`, `day-of-week`, or `cron` for the whole expression.
  std::string_view field;
  /// For a person. It names the field.
  std::string message;
};

/// Also refuses an expression that no date fits, so every `Cron` has a next time.
std::variant<Cron, CronFault> parse_cron(std::string_view expression);

}  // namespace haricot::protocol
