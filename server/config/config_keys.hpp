// Gives the keys of a config file to the flags of the same names.
#pragma once

#include "server/config/config_file.hpp"
#include "server/config/flags.hpp"

namespace haricot::server {

/// Returns a warning for each key that TOML would have otherwise. Throws `BadUsage`.
std::vector<std::string> apply_config_file(const ConfigFile& file, const CLI::App& flags,
                                           const SetKey& set);

/// The value of one key, unchecked. Empty if the file lacks it, or cannot be parsed.
std::optional<std::string> find_config_key(const std::string& path, const std::string& key);

}  // namespace haricot::server
