// Turns a caller's values into the words of a request, and back. Whatever the server would not take
// is a `bad_argument` error here, so that no value can end a line or start a command.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "haricot/values.hpp"

namespace haricot::client {

inline constexpr std::size_t max_error_size = 16 << 10;

constexpr std::uint64_t number(JobId id) {
  return static_cast<std::uint64_t>(id);
}

std::string_view name_of(State state);
std::string_view name_of(Setting setting);
std::optional<State> find_state(std::string_view name);

std::string_view checked_tube(std::string_view tube);
std::chrono::milliseconds checked_time(std::chrono::milliseconds time);
/// Rounds up.
std::uint32_t whole_seconds(std::chrono::milliseconds time);
std::uint32_t whole_seconds(std::chrono::seconds time);
void check(const NewJob& job);

/// Options, each after a space.
std::string options_of(const RetryRule& rule);
std::string options_of(const TubeSettings& settings, const std::vector<Setting>& unset);

/// Reads options such as `max-attempts=5 jitter=default`. Those given `default` go to `unset`.
TubeSettings parse_settings(std::string_view options, std::vector<Setting>& unset);
/// The settings in a reply to `stats-tube`. One that is absent or `default` is unset.
TubeSettings settings_in(const Stats& tube);

}  // namespace haricot::client
