// The `key=value` options that Haricot's own commands take.
#pragma once

#include "protocol/filter.hpp"
#include "protocol/tube_settings.hpp"

namespace haricot::protocol {

inline constexpr std::size_t max_key_size = 200;
inline constexpr std::size_t max_lane_size = 200;
inline constexpr std::size_t max_mark_size = 200;
inline constexpr std::size_t max_schedule_body = 65535;
inline constexpr Millis shortest_period{100};

/// A group's name has the same shape.
bool is_key(std::string_view word);

/// Whether it has the shape of a mark. Only the server that gave one can tell more.
bool is_mark(std::string_view word);

/// `buried` for `failed`, which is what people call that state. Any other word stays as it is.
std::string_view plain_state(std::string_view word);

/// A set of options, one bit each.
using OptionSet = std::uint64_t;

namespace option {
/// The settings of a retry rule, and all of a tube's settings.
inline constexpr OptionSet of_rule = 1U << 0;
inline constexpr OptionSet of_tube = 1U << 1;

inline constexpr OptionSet tube = 1U << 2;
inline constexpr OptionSet pri = 1U << 3;
inline constexpr OptionSet delay = 1U << 4;
inline constexpr OptionSet ttr = 1U << 5;
inline constexpr OptionSet state = 1U << 6;
inline constexpr OptionSet attempts = 1U << 7;
inline constexpr OptionSet error_bytes = 1U << 8;
inline constexpr OptionSet key = 1U << 9;
inline constexpr OptionSet after = 1U << 10;
inline constexpr OptionSet limit = 1U << 11;
inline constexpr OptionSet older_than = 1U << 12;
inline constexpr OptionSet mark = 1U << 13;
/// All the conditions of a `Filter`.
inline constexpr OptionSet filter = 1U << 14;
/// `after`, as a word.
inline constexpr OptionSet cursor = 1U << 15;
inline constexpr OptionSet group_by = 1U << 16;
inline constexpr OptionSet to = 1U << 17;
inline constexpr OptionSet retried = 1U << 18;
inline constexpr OptionSet ran = 1U << 19;
inline constexpr OptionSet lane = 1U << 20;
/// No command takes it. It keeps a bulk change to the tubes that its sender has rights on.
inline constexpr OptionSet within = 1U << 21;
inline constexpr OptionSet ttl = 1U << 22;
inline constexpr OptionSet expires_in = 1U << 23;
inline constexpr OptionSet on_duplicate = 1U << 24;
/// Only as `key-by=none`.
inline constexpr OptionSet key_by = 1U << 25;
inline constexpr OptionSet group = 1U << 26;
inline constexpr OptionSet wait_for = 1U << 27;
inline constexpr OptionSet cron = 1U << 28;
inline constexpr OptionSet every = 1U << 29;
inline constexpr OptionSet tz = 1U << 30;
inline constexpr OptionSet missed = 1U << 31;
inline constexpr OptionSet overlap = 1ULL << 32;
inline constexpr OptionSet paused = 1ULL << 33;
inline constexpr OptionSet from = 1ULL << 34;

/// What chooses among the jobs of a search or a bulk change.
inline constexpr OptionSet of_selection = filter | older_than | mark | limit;

/// What a schedule can give its jobs, and when it puts them.
inline constexpr OptionSet of_scheduled_job =
    of_rule | pri | delay | ttr | key | lane | ttl | on_duplicate | group | wait_for;
inline constexpr OptionSet of_timing = cron | every | tz | missed | overlap | from;

inline constexpr OptionSet of_job =
    of_scheduled_job | tube | state | attempts | error_bytes | expires_in | key_by;
}  // namespace option

/// The views point into the parsed line.
struct Options {
  SettingsPatch settings;

  /// Which of the rest the line named.
  OptionSet named = 0;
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
  std::optional<std::string_view> mark;
  Filter filter;
  std::string cursor;
  /// `error`, `label`, `cause`, `tube`, `outcome` or a JSON Pointer.
  std::string group_by;
  std::string to;
  bool retried = false;
  /// How long ago the attempt began that a report is about.
  std::optional<Millis> ran;
  std::string lane;
  /// See `TubeSet::parse`.
  std::optional<std::string_view> within;

  std::optional<Millis> ttl;
  std::optional<Millis> expires_in;
  std::optional<OnDuplicate> on_duplicate;
  bool ignores_key_by = false;
  std::string_view group;
  std::string_view wait_for;

  /// These two are as they were typed. The command's handler tells what is wrong with them.
  std::string cron;
  std::string_view tz;
  Millis every{0};
  bool skips_missed = false;
  bool overlap = true;
  bool paused = false;
  bool is_from_config = false;
};

struct ParsedOptions {
  Options options;
  /// The first word that is unknown, repeated, not `allowed` or badly valued. Empty if none is.
  std::string_view bad_word;
  /// What would have been right in its place.
  std::string expected;
};

ParsedOptions parse_options(std::string_view text, OptionSet allowed);

/// Those of `option::of_scheduled_job`, and those of `option::of_timing`. Defaults are left out, so
/// options that mean the same give the same text.
std::string format_job_options(const Options& options);
std::string format_timing(const Options& options);

}  // namespace haricot::protocol
