#include "protocol/rate.hpp"

#include <array>

#include <fmt/format.h>

namespace haricot::protocol {

std::optional<Rate> parse_rate(std::string_view text, const TimeSyntax& syntax) {
  const auto count = parse_number<std::uint32_t>(trim(take_until(text, '/'), syntax.padding));
  text = trim(text, syntax.padding);
  const bool is_bare_unit = !text.empty() && std::ranges::all_of(text, is_letter);
  const auto period = parse_time(fmt::format("{}{}", is_bare_unit ? "1" : "", text), syntax);
  const Rate rate{count.value_or(0), period.value_or(Millis(0))};
  return rate.well_formed() ? std::optional(rate) : std::nullopt;
}

std::string format_rate(Rate rate) {
  using namespace std::chrono_literals;
  constexpr auto units = std::to_array<std::pair<Millis, std::string_view>>(
      {{24h, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}});
  const auto [unit, name] = *std::ranges::find_if(
      units, [&](const auto& each) { return rate.period % each.first == 0ms; });
  const std::int64_t times = rate.period / unit;
  return fmt::format("{}/{}{}", rate.count, times != 1 ? std::to_string(times) : "", name);
}

}  // namespace haricot::protocol
