// Reads the values that people type after an option. Each throws a `Failure` that says what it
// takes.
#pragma once

#include <limits>

#include <fmt/format.h>

#include "client/command/base/invocation.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {

using Text = const std::string&;

[[noreturn]] void reject(std::string_view typed, std::string_view expected);

/// Decimal only: CLI11 would read "010" as octal.
template <class Number>
Number to_number(Text typed, Number least = 0, Number most = std::numeric_limits<Number>::max()) {
  const auto number = protocol::parse_number<Number>(client::trimmed(typed));
  if (!number || *number < least || *number > most) {
    reject(typed, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

Millis to_time(Text typed);
std::vector<State> to_states(Text typed, bool with_reserved);
/// Without the spaces around it, and in lower case.
std::string to_word(Text typed);
/// A `NAME=VALUE` of `configure`, as one word.
std::string to_setting(std::string_view typed);

}  // namespace haricot::command
