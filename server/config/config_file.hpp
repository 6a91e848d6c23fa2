// Reads a config file with toml++. If the file is not TOML, toml++ still reads each statement that
// is, and `legacy_config.hpp` reads the others.
#pragma once

#include "server/config/config_entry.hpp"

namespace haricot::server {

struct ConfigFile {
  /// In the file's order. Their lines point into the path that was given.
  std::vector<ConfigEntry> entries;
  std::vector<ConfigTable> access;
  std::vector<ConfigTable> schedules;
  /// For a file that is not TOML, a warning with the first fault that toml++ found.
  std::optional<std::string> not_toml;
};

/// Throws `BadUsage`.
ConfigFile read_config_file(const std::string& path);

}  // namespace haricot::server
