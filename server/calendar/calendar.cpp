#include "server/calendar/calendar.hpp"

#include <cctz/civil_time.h>

#include <bit>
#include <cstdint>

#include "server/calendar/zones.hpp"

namespace haricot::server::calendar {
namespace {

using Second = std::chrono::sys_seconds;
using Lookup = cctz::time_zone::civil_lookup;

/// The calendar repeats itself after this, weekdays included.
constexpr int years_in_cycle = 400;

/// The lowest of the values in `bits` that is at least `from`.
std::optional<int> first_from(std::uint64_t bits, int from) {
  bits >>= from;
  return bits != 0 ? std::optional(from + std::countr_zero(bits)) : std::nullopt;
}

/// The days of `month` on which it runs, as bits.
std::uint64_t days_in(const protocol::Cron& cron, cctz::civil_month month) {
  if ((cron.months >> month.month() & 1) == 0) {
    return 0;
  }
  const cctz::civil_day first(month);
  const auto length = cctz::civil_day(month + 1) - first;
  const auto since_sunday = first - cctz::prev_weekday(first + 1, cctz::weekday::sunday);
  // Six weeks from the Sunday on or before the first, which cover any month.
  std::uint64_t weeks = 0;
  for (int week = 0; week < 6; ++week) {
    weeks = weeks << 7 | cron.weekdays;
  }
  const std::uint64_t by_weekday = weeks >> since_sunday << 1;
  const std::uint64_t existing = ((std::uint64_t{1} << length) - 1) << 1;
  return existing & (cron.either_day ? cron.days | by_weekday : cron.days & by_weekday);
}

std::optional<cctz::civil_day> first_day(const protocol::Cron& cron, cctz::civil_day from) {
  int day = from.day();
  for (cctz::civil_month month(from); month.year() <= from.year() + years_in_cycle; ++month) {
    if (const auto found = first_from(days_in(cron, month), day)) {
      return cctz::civil_day(month.year(), month.month(), *found);
    }
    day = 1;
  }
  return std::nullopt;
}

/// The first reading of a clock that matches, from `from` on.
std::optional<cctz::civil_minute> first_match(const protocol::Cron& cron, cctz::civil_minute from) {
  while (cron.hours != 0 && cron.minutes != 0) {
    const auto day = first_day(cron, cctz::civil_day(from));
    if (!day) {
      break;
    }
    from = std::max(from, cctz::civil_minute(*day));
    const auto hour = first_from(cron.hours, from.hour());
    if (!hour) {
      from = *day + 1;
      continue;
    }
    const cctz::civil_hour start = cctz::civil_hour(*day) + *hour;
    if (const auto minute = first_from(cron.minutes, *hour == from.hour() ? from.minute() : 0)) {
      return cctz::civil_minute(start) + *minute;
    }
    from = start + 1;
  }
  return std::nullopt;
}

/// When a matching reading of the clock runs, if that is later than `after`.
std::optional<Second> time_of(const protocol::Cron& cron, const Lookup& reading, Second after) {
  if (reading.kind == Lookup::SKIPPED) {
    return reading.trans;
  }
  if (reading.pre > after) {
    return reading.pre;
  }
  return !cron.fixed_time && reading.post > after ? std::optional(reading.post) : std::nullopt;
}

/// Goes through the readings of the clock in their order, from `from` on.
std::optional<Second> first_time(const protocol::Cron& cron, const cctz::time_zone& zone,
                                 cctz::civil_minute from, Second after) {
  for (auto match = first_match(cron, from); match; match = first_match(cron, *match + 1)) {
    if (const auto time = time_of(cron, zone.lookup(*match), after)) {
      return time;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_zone(std::string_view typed) {
  const Zone* zone = load_zone(typed);
  return zone != nullptr ? std::optional(zone->name) : std::nullopt;
}

std::optional<WallTime> next_time(const protocol::Cron& cron, std::string_view zone,
                                  WallTime after) {
  const Zone* loaded = load_zone(zone);
  if (loaded == nullptr) {
    return std::nullopt;
  }
  const cctz::time_zone& rules = loaded->rules;
  const Second second = std::chrono::floor<std::chrono::seconds>(after);
  const cctz::civil_second reading = cctz::convert(second, rules);
  const auto time = first_time(cron, rules, cctz::civil_minute(reading) + 1, second);

  // In the first pass of a repeated hour, earlier readings than the present one are still to come.
  const Lookup pass = rules.lookup(reading);
  if (pass.kind == Lookup::REPEATED && second < pass.trans && time >= pass.trans) {
    const cctz::civil_minute restart(cctz::convert(pass.trans, rules));
    return first_time(cron, rules, restart, pass.trans - std::chrono::seconds(1));
  }
  return time;
}

std::string local_text(WallTime time, std::string_view zone) {
  const Zone* loaded = load_zone(zone);
  const bool is_whole = time == std::chrono::floor<std::chrono::seconds>(time);
  return cctz::format(is_whole ? "%Y-%m-%dT%H:%M:%S%Ez" : "%Y-%m-%dT%H:%M:%E3S%Ez", time,
                      loaded != nullptr ? loaded->rules : cctz::utc_time_zone());
}

}  // namespace haricot::server::calendar
