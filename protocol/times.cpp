#include "protocol/times.hpp"

#include <array>

#include <fmt/format.h>

namespace haricot::protocol {
namespace {

/// Numbers are read as whole thousandths, so that no decimal is lost to floating point.
constexpr std::size_t max_decimals = 3;
constexpr std::int64_t thousand = 1000;

struct TimeUnit {
  std::string_view name;
  Millis length;
};

constexpr auto time_units = std::to_array<TimeUnit>({{"ms", Millis(1)},
                                                     {"s", std::chrono::seconds(1)},
                                                     {"sec", std::chrono::seconds(1)},
                                                     {"m", std::chrono::minutes(1)},
                                                     {"min", std::chrono::minutes(1)},
                                                     {"h", std::chrono::hours(1)},
                                                     {"d", std::chrono::days(1)}});

/// A number up to `UINT32_MAX`.
std::optional<std::int64_t> parse_thousandths(std::string_view word) {
  const bool has_point = word.find('.') != std::string_view::npos;
  const auto whole = parse_number<std::uint32_t>(take_until(word, '.'));
  auto fraction = has_point ? parse_number<std::uint32_t>(word) : 0;
  if (!whole || !fraction || word.size() > max_decimals ||
      (*whole == UINT32_MAX && *fraction > 0)) {
    return std::nullopt;
  }
  for (std::size_t digits = word.size(); digits < max_decimals; ++digits) {
    *fraction *= 10;
  }
  return *whole * thousand + *fraction;
}

/// Rounds up, so that a short wait does not become none. Nothing if the result is over `most`.
std::optional<Millis> scale_time(std::int64_t thousandths, Millis unit, Millis most) {
  if (thousandths > most * thousand / unit) {
    return std::nullopt;
  }
  return (thousandths * unit + Millis(thousand - 1)) / thousand;
}

std::optional<Millis> parse_time_with_units(std::string_view text, const TimeSyntax& syntax) {
  const auto take = [&](auto fits) {
    const std::string_view taken = take_while(text, fits);
    text = trim(text, syntax.padding);
    return taken;
  };
  Millis total{0};
  do {
    const auto number = parse_thousandths(take([](char c) { return is_digit(c) || c == '.'; }));
    const std::string_view name = take(is_letter);
    const auto* unit = std::ranges::find_if(
        time_units, [&](const TimeUnit& each) { return is_word(name, each.name); });
    if (!number || unit == time_units.end()) {
      return std::nullopt;
    }
    const auto part = scale_time(*number, unit->length, syntax.most - total);
    if (!part) {
      return std::nullopt;
    }
    total += *part;
  } while (!text.empty());
  return total;
}

}  // namespace

std::optional<Millis> parse_time(std::string_view text, const TimeSyntax& syntax) {
  text = trim(text, syntax.padding);
  const auto bare = parse_thousandths(text);
  if (!bare) {
    return parse_time_with_units(text, syntax);
  }
  // Whoever types `-f 0.5` means seconds, so part of a millisecond is refused and not rounded.
  const bool is_whole_millis = *bare % thousand * syntax.bare_unit.count() % thousand == 0;
  return is_whole_millis ? scale_time(*bare, syntax.bare_unit, syntax.most) : std::nullopt;
}

std::optional<Millis> parse_seconds(std::string_view word) {
  return parse_time(word, TimeSyntax{});
}

std::string format_seconds(Millis time) {
  std::string text = fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') {
    text.pop_back();
  }
  return text;
}

}  // namespace haricot::protocol
