// A tube's settings, and the one table that describes them. Parsing, the log, `stats-tube`, JSON,
// the library, the command, the dump and the dashboard's form all walk that table.
#pragma once

#include <bitset>

#include "protocol/backoff.hpp"
#include "protocol/rate.hpp"

namespace haricot::protocol {

/// The settings that a single job, or a worker that fails one, can also have.
struct RetryRule {
  /// 0 is no limit.
  std::optional<std::uint32_t> max_attempts;
  std::optional<Backoff> backoff;
  /// In percent.
  std::optional<std::uint32_t> jitter;

  bool empty() const { return *this == RetryRule(); }
  bool operator==(const RetryRule&) const = default;
};

/// Indexed by `Setting::tag`.
using SettingSet = std::bitset<64>;

/// See `is_json_pointer`.
struct JsonPointer {
  std::string text;

  bool operator==(const JsonPointer&) const = default;
};

/// Where a job's key comes from: `whole_body`, or else a JSON Pointer.
struct KeySource {
  static constexpr std::string_view whole_body = "body";

  std::string text;

  bool well_formed() const;
  bool operator==(const KeySource&) const = default;
};

// The values of these two are stored.
enum class OnExpiry : std::uint8_t { remove, bury };
enum class OnDuplicate : std::uint8_t { ignore, replace };

/// Of a tube, or of a pattern. One that has no value is left to the patterns that match, unless it
/// is lifted.
struct TubeSettings {
  RetryRule rule;
  std::optional<std::uint32_t> max_jobs;
  std::optional<std::uint32_t> max_reserved;
  std::optional<std::chrono::seconds> history;
  std::optional<bool> reset_on_kick;
  std::optional<std::uint32_t> weight;
  std::optional<Rate> rate;
  std::optional<std::uint32_t> burst;
  std::optional<JsonPointer> lane_by;
  std::optional<std::uint32_t> lane_max_reserved;
  std::optional<bool> ordered;
  std::optional<std::uint64_t> max_bytes;
  std::optional<Millis> ttl;
  std::optional<OnExpiry> on_expiry;
  std::optional<Millis> keep_failed;
  std::optional<KeySource> key_by;
  std::optional<Millis> key_ttl;
  std::optional<OnDuplicate> on_duplicate;
  /// Those that were given as `none`.
  SettingSet lifted;

  /// Those that have a value, or are lifted.
  SettingSet given() const;
  /// These settings, with `inherited` in place of what they do not give. None is lifted.
  TubeSettings over(TubeSettings inherited) const;

  bool empty() const { return given().none(); }
  bool operator==(const TubeSettings&) const = default;
};

/// A row of the table. The setting's type is that of its member.
struct Setting {
  /// As in `configure-tube`. JSON and the dump have `_` for `-`.
  std::string_view name;
  /// Its number in the log and in the library's `Setting`, from 0 to 63. A number is never changed,
  /// or used again.
  std::uint8_t tag = 0;
  /// What stands for its value in a usage line.
  std::string_view placeholder;
  /// The range of a setting that is a count. Logs hold such values, so it is never narrowed.
  std::uint32_t least = 0;
  std::uint32_t most = UINT32_MAX;

  // For the dashboard.
  std::string_view label;
  std::string_view help;
  std::string_view if_unset;
  std::string_view unit = {};

  /// Whether `stats-tube` has its key while it is unset. A new setting must leave this false:
  /// some collectors take every value that they do not know for a number.
  bool always_reported = false;

  /// Whether the dashboard shows a value of 0 as `if_unset`.
  bool zero_is_unset = false;
};

// The table. `visit` gets each row, and that setting's member of each struct that is passed. Any
// struct with these members will do, so the library's own types use the table too.

// clang-format off
constexpr void for_each_rule_setting(auto&& visit, auto&... rules) {
  visit(Setting{.name = "max-attempts", .tag = 0, .placeholder = "N", .label = "Attempts",
                .help = "Then the job is buried", .if_unset = "No limit", .always_reported = true,
                .zero_is_unset = true},
        rules.max_attempts...);
  visit(Setting{.name = "backoff", .tag = 1, .placeholder = "B", .label = "Backoff",
                .help = "Such as linear:30s, steps:10s,1m,5m or exponential:5s:1h",
                .if_unset = "None", .always_reported = true},
        rules.backoff...);
  visit(Setting{.name = "jitter", .tag = 2, .placeholder = "P", .most = 100, .label = "Jitter",
                .help = "Percent by which waits vary", .if_unset = "0", .unit = "%",
                .always_reported = true},
        rules.jitter...);
}

constexpr void for_each_setting(auto&& visit, auto&... settings) {
  for_each_rule_setting(visit, settings.rule...);
  visit(Setting{.name = "max-jobs", .tag = 3, .placeholder = "N", .label = "Most jobs",
                .help = "Further puts are refused", .if_unset = "No limit",
                .always_reported = true},
        settings.max_jobs...);
  visit(Setting{.name = "max-reserved", .tag = 4, .placeholder = "N", .label = "Most reserved",
                .help = "Further workers wait", .if_unset = "No limit", .always_reported = true},
        settings.max_reserved...);
  visit(Setting{.name = "history", .tag = 5, .placeholder = "S", .label = "History",
                .help = "Keep finished jobs this long, such as 1h or 7d; 0 is off",
                .if_unset = "The server's"},
        settings.history...);
  visit(Setting{.name = "reset-on-kick", .tag = 6, .placeholder = "true|false",
                .label = "Reset on retry", .help = "A retry sets reserves to 0, as Laravel needs",
                .if_unset = "No"},
        settings.reset_on_kick...);
  visit(Setting{.name = "weight", .tag = 7, .placeholder = "N", .least = 1, .most = 1'000'000,
                .label = "Weight", .help = "Its share of the workers that watch other tubes too",
                .if_unset = "By age"},
        settings.weight...);
  visit(Setting{.name = "rate", .tag = 8, .placeholder = "N/S", .label = "Rate",
                .help = "Deliveries over all workers, such as 10/s or 100/5m",
                .if_unset = "No limit"},
        settings.rate...);
  visit(Setting{.name = "burst", .tag = 9, .placeholder = "N", .least = 1, .label = "Burst",
                .help = "Deliveries that the rate allows at once, after a quiet time",
                .if_unset = "1"},
        settings.burst...);
  visit(Setting{.name = "lane-by", .tag = 10, .placeholder = "POINTER", .label = "Lanes by",
                .help = "A field of the JSON body, such as /tenant_id. Lanes take turns",
                .if_unset = "No field"},
        settings.lane_by...);
  visit(Setting{.name = "lane-max-reserved", .tag = 11, .placeholder = "N",
                .label = "Most reserved in a lane", .help = "Other lanes go on",
                .if_unset = "No limit"},
        settings.lane_max_reserved...);
  visit(Setting{.name = "ordered", .tag = 12, .placeholder = "true|false", .label = "Ordered",
                .help = "Each lane runs one job at a time, in the order they became ready",
                .if_unset = "No"},
        settings.ordered...);
  visit(Setting{.name = "max-bytes", .tag = 13, .placeholder = "SIZE", .label = "Most bytes",
                .help = "Of all bodies, such as 64M. Further puts are refused",
                .if_unset = "No limit", .unit = " bytes"},
        settings.max_bytes...);
  visit(Setting{.name = "ttl", .tag = 14, .placeholder = "S", .label = "Time to live",
                .help = "New jobs expire after this long, such as 10m", .if_unset = "No limit",
                .zero_is_unset = true},
        settings.ttl...);
  visit(Setting{.name = "on-expiry", .tag = 15, .placeholder = "delete|bury", .label = "On expiry",
                .help = "What becomes of a job that expires", .if_unset = "Delete"},
        settings.on_expiry...);
  visit(Setting{.name = "keep-failed", .tag = 16, .placeholder = "S", .label = "Keep failed",
                .help = "Buried jobs are deleted after this long, such as 30d",
                .if_unset = "For ever", .zero_is_unset = true},
        settings.keep_failed...);
  visit(Setting{.name = "key-by", .tag = 17, .placeholder = "body|POINTER", .label = "Keys by",
                .help = "A field of the JSON body, such as /uuid, or body for all of it",
                .if_unset = "No field"},
        settings.key_by...);
  visit(Setting{.name = "key-ttl", .tag = 18, .placeholder = "S", .label = "Keep keys",
                .help = "A deleted job's key stays taken this long", .if_unset = "No",
                .zero_is_unset = true},
        settings.key_ttl...);
  visit(Setting{.name = "on-duplicate", .tag = 19, .placeholder = "ignore|replace",
                .label = "On duplicate", .help = "What a put does if its key is taken",
                .if_unset = "Ignore"},
        settings.on_duplicate...);
}
// clang-format on

/// New values for some settings. One that is named but not given is to be unset.
struct SettingsPatch {
  SettingSet named;
  TubeSettings values;

  TubeSettings applied_to(TubeSettings settings) const;
  bool operator==(const SettingsPatch&) const = default;
};

// Each type of setting has these three. `parse_value` leaves `value` empty if the text is bad.

void parse_value(const Setting& setting, std::string_view text,
                 std::optional<std::uint32_t>& value);
std::string format_value(std::uint32_t value);
std::string expected_value(const Setting& setting, const std::optional<std::uint32_t>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<Backoff>& value);
std::string format_value(const Backoff& value);
std::string expected_value(const Setting& setting, const std::optional<Backoff>& value);

/// A fraction of a second is rounded up.
void parse_value(const Setting& setting, std::string_view text,
                 std::optional<std::chrono::seconds>& value);
std::string format_value(std::chrono::seconds value);
std::string expected_value(const Setting& setting,
                           const std::optional<std::chrono::seconds>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<bool>& value);
std::string format_value(bool value);
std::string expected_value(const Setting& setting, const std::optional<bool>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<Rate>& value);
std::string format_value(Rate value);
std::string expected_value(const Setting& setting, const std::optional<Rate>& value);

/// Its text is percent-encoded.
void parse_value(const Setting& setting, std::string_view text, std::optional<JsonPointer>& value);
std::string format_value(const JsonPointer& value);
std::string expected_value(const Setting& setting, const std::optional<JsonPointer>& value);

/// A size in bytes.
void parse_value(const Setting& setting, std::string_view text,
                 std::optional<std::uint64_t>& value);
std::string format_value(std::uint64_t value);
std::string expected_value(const Setting& setting, const std::optional<std::uint64_t>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<Millis>& value);
std::string format_value(Millis value);
std::string expected_value(const Setting& setting, const std::optional<Millis>& value);

/// Its text is percent-encoded.
void parse_value(const Setting& setting, std::string_view text, std::optional<KeySource>& value);
std::string format_value(const KeySource& value);
std::string expected_value(const Setting& setting, const std::optional<KeySource>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<OnExpiry>& value);
std::string format_value(OnExpiry value);
std::string expected_value(const Setting& setting, const std::optional<OnExpiry>& value);

void parse_value(const Setting& setting, std::string_view text, std::optional<OnDuplicate>& value);
std::string format_value(OnDuplicate value);
std::string expected_value(const Setting& setting, const std::optional<OnDuplicate>& value);

/// The value that lifts a setting. For `backoff` it is a value like any other.
inline constexpr std::string_view lifted_word = "none";

/// As the options that would set them, such as `max-attempts=3 jitter=10`.
std::string format_rule(const RetryRule& rule);
std::string format_settings(const TubeSettings& settings);

/// All the names, for a sentence: `max-attempts, backoff, ... or on-duplicate`.
std::string list_setting_names();

/// The name that JSON and the dump have for it.
std::string json_name(const Setting& setting);

}  // namespace haricot::protocol
