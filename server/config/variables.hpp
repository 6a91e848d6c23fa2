// Gives the variables of the environment, such as HARICOTD_MAX_MEMORY, to their flags. Names that
// belong to no flag are never looked at, since container platforms set many of their own.
#pragma once

#include "server/config/flags.hpp"

namespace haricot::server {

struct Variable {
  std::string key;
  Takes takes = Takes::text;
  /// The entries of a list, or the one value, as `SetKey` takes them.
  std::vector<std::string> values;
};

/// The value of one key's variable, unchecked. Empty if that is not set, or is blank.
std::optional<std::string> variable_for(const std::string& key);

/// Those that give a value to a key. Throws `BadUsage`.
std::vector<Variable> read_variables(const CLI::App& flags);

/// Throws `BadUsage`.
void apply_variables(const std::vector<Variable>& variables, const SetKey& set);

}  // namespace haricot::server
