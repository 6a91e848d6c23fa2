// Gives the keys of a config file to the flags of the same names.
#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace haricot::server {

/// As if `--KEY VALUE` had been typed. The flag must exist. Throws `CLI::ParseError`.
void set_key(CLI::App& flags, const std::string& key, const std::string& value);

/// Returns a warning for each key that TOML would have otherwise. Throws `BadUsage`.
std::vector<std::string> apply_config_file(const std::string& path, CLI::App& flags);

}  // namespace haricot::server
