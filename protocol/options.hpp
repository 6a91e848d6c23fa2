// The `key=value` options that Haricot's own commands take.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace haricot::protocol {

using Millis = std::chrono::milliseconds;

inline constexpr std::size_t max_key_size = 200;
inline constexpr std::size_t max_backoff_steps = 32;
inline constexpr Millis default_backoff_cap = std::chrono::hours(1);

/// A set of options, one bit each.
using OptionSet = std::uint32_t;

namespace option {
inline constexpr OptionSet max_attempts = 1U << 0;
inline constexpr OptionSet backoff = 1U << 1;
inline constexpr OptionSet jitter = 1U << 2;
inline constexpr OptionSet max_jobs = 1U << 3;
inline constexpr OptionSet max_reserved = 1U << 4;
inline constexpr OptionSet tube = 1U << 5;
inline constexpr OptionSet pri = 1U << 6;
inline constexpr OptionSet delay = 1U << 7;
inline constexpr OptionSet ttr = 1U << 8;
inline constexpr OptionSet state = 1U << 9;
inline constexpr OptionSet attempts = 1U << 10;
inline constexpr OptionSet error_bytes = 1U << 11;
inline constexpr OptionSet key = 1U << 12;
inline constexpr OptionSet after = 1U << 13;
inline constexpr OptionSet limit = 1U << 14;
inline constexpr OptionSet older_than = 1U << 15;

inline constexpr OptionSet of_rule = max_attempts | backoff | jitter;
inline constexpr OptionSet of_tube = of_rule | max_jobs | max_reserved;
inline constexpr OptionSet of_job =
    of_rule | tube | pri | delay | ttr | state | attempts | error_bytes | key;
}  // namespace option

struct Backoff {
  enum class Kind : std::uint8_t { none, linear, steps, exponential };

  Kind kind = Kind::none;
  /// The unit for `linear`, the list for `steps`, the base and the cap for `exponential`.
  std::vector<Millis> waits;

  bool operator==(const Backoff&) const = default;
};

/// The views point into the parsed line.
struct Options {
  /// All that the line named. A tube setting that is named but has no value was given `default`.
  OptionSet named = 0;

  std::optional<std::uint32_t> max_attempts;
  std::optional<Backoff> backoff;
  std::optional<std::uint32_t> jitter;
  std::optional<std::uint32_t> max_jobs;
  std::optional<std::uint32_t> max_reserved;

  std::string_view tube;
  std::string_view key;
  std::uint32_t pri = 1024;
  Millis delay{0};
  Millis ttr = std::chrono::seconds(60);
  bool buried = false;
  std::uint32_t attempts = 0;
  std::uint32_t error_bytes = 0;

  std::uint64_t after = 0;
  std::optional<std::uint64_t> limit;
  std::optional<Millis> older_than;
};

struct ParsedOptions {
  Options options;
  /// The first word that is unknown, repeated, not `allowed` or badly valued. Empty if none is.
  std::string_view bad_word;
  /// What would have been right in its place.
  std::string_view expected;
};

ParsedOptions parse_options(std::string_view text, OptionSet allowed);

/// Seconds up to 4294967295, with up to three decimals.
std::optional<Millis> parse_seconds(std::string_view word);

std::string format_seconds(Millis time);
std::string format_backoff(const Backoff& backoff);

}  // namespace haricot::protocol
