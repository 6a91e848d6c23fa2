// Turns a caller's values into the words of a request, and back. A value that the server would
// refuse is a `bad_argument` error here, so that none can end a line or start a command.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "haricot/values.hpp"

namespace haricot::client {

/// The server keeps only this much of an error text, so the client sends no more.
inline constexpr std::size_t max_error_size = 16 << 10;

/// The most jobs that the server lists in one reply.
inline constexpr std::uint32_t max_page_size = 1000;

constexpr std::uint64_t number(JobId id) {
  return static_cast<std::uint64_t>(id);
}

std::string_view name_of(State state);
std::string_view name_of(Setting setting);
std::string_view name_of(OnExpiry action);
std::string_view name_of(OnDuplicate action);
std::optional<State> find_state(std::string_view name);
std::optional<OnExpiry> find_on_expiry(std::string_view name);
std::optional<OnDuplicate> find_on_duplicate(std::string_view name);

void require(bool condition, const char* complaint);
std::string_view checked_tube(std::string_view tube);
std::string_view checked_tube_or_pattern(std::string_view name);
std::string_view checked_key(std::string_view key);
std::string_view checked_group(std::string_view group);
/// For a request line without its end. `complaint` says what has made it too long.
void check_length(std::string_view line, std::string_view complaint);
std::chrono::milliseconds checked_time(std::chrono::milliseconds time);
/// Rounds up.
std::uint32_t whole_seconds(std::chrono::milliseconds time);
std::uint32_t whole_seconds(std::chrono::seconds time);
/// `used` is the tube for a job that names none.
void check(const NewJob& job, std::string_view used = {});

/// Appends the line of a `put-with`, without its end.
void append_put_with_line(std::string& request, const NewJob& job, std::string_view tube);
/// Appends those of its options that a schedule can have too, each with a space before it.
void append_job_options(std::string& request, const NewJob& job, std::string_view tube);
/// Appends `label` and `number`.
void append_number(std::string& request, std::string_view label, std::uint64_t number);

/// The `name=value` options for these settings, each with a space before it.
std::string options_of(const RetryRule& rule);
std::string options_of(const TubeSettings& settings, const std::vector<Setting>& unset);

/// Reads options such as `max-attempts=5 jitter=default`. Those given `default` go to `unset`.
TubeSettings parse_settings(std::string_view options, std::vector<Setting>& unset);
/// Splits options such as `weight=1 rate=none` into their names and values.
Stats split_options(std::string_view options);
/// The settings in a reply to `stats-tube`. One that is absent or `default` is unset.
TubeSettings settings_in(const Stats& tube);

/// What in this `configure-tube` a server from before patterns would not know, such as "setting
/// rate". Empty if there is nothing.
std::string feature_with_patterns(std::string_view tube, std::string_view options);
/// The same for a server from before schedules.
std::string feature_with_schedules(std::string_view options);
std::string_view feature_with_schedules(const NewJob& job);

}  // namespace haricot::client
