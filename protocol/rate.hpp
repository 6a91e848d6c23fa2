// The one grammar for rates, such as `10/s` or `100/5m`.
#pragma once

#include "protocol/times.hpp"

namespace haricot::protocol {

struct Rate {
  static constexpr std::uint32_t highest_count = 1'000'000'000;
  static constexpr Millis longest_period = std::chrono::days(365);

  std::uint32_t count = 1;
  Millis period = std::chrono::seconds(1);

  bool well_formed() const {
    return count > 0 && count <= highest_count && period > Millis(0) && period <= longest_period;
  }
  bool operator==(const Rate&) const = default;
};

/// `N/TIME`. A unit by itself stands for one of it.
std::optional<Rate> parse_rate(std::string_view text, const TimeSyntax& syntax = {});
/// In the largest unit that its period is a whole number of.
std::string format_rate(Rate rate);

}  // namespace haricot::protocol
