// How long a job waits between attempts: the arithmetic, and its text.
#pragma once

#include <random>
#include <vector>

#include "protocol/times.hpp"

namespace haricot::protocol {

inline constexpr std::size_t max_backoff_steps = 32;
inline constexpr Millis default_backoff_cap = std::chrono::hours(1);

struct Backoff {
  /// The values are stored.
  enum class Kind : std::uint8_t { none, linear, steps, exponential };

  Kind kind = Kind::none;
  /// The unit for `linear`, the list for `steps`, the base and the cap for `exponential`.
  std::vector<Millis> waits;

  /// Whether it has as many waits as its kind takes.
  bool well_formed() const;

  /// The wait after a job's nth attempt, counting from 1. At most `longest_wait`.
  Millis after(std::uint32_t attempt) const;

  bool operator==(const Backoff&) const = default;
};

/// The wait, moved at random by up to `percent` either way. At most `longest_wait`.
Millis with_jitter(Millis wait, std::uint32_t percent, std::minstd_rand& random);

/// Its waits are times in this syntax, as in `steps:10,1m`.
std::optional<Backoff> parse_backoff(std::string_view text, const TimeSyntax& syntax = {});
/// Its waits are bare seconds.
std::string format_backoff(const Backoff& backoff);

}  // namespace haricot::protocol
