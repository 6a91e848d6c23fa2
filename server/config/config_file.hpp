// Prepares a config file for CLI11, whose TOML reader takes much that it should refuse, and
// misreads a byte order mark, a list over several lines and a `#` within a string.
#pragma once

#include <string>

namespace haricot::server {

/// The file with one setting a line and no comments. Throws `BadUsage`, naming the line, for what
/// would be misread.
std::string read_config_text(const std::string& path);

}  // namespace haricot::server
