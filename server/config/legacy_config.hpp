// What release 0.1.0 took in a config file beyond TOML, and what therefore still works: values
// without quotes, lists without brackets or commas, repeated keys, comments after `;`, any line
// end, and bytes that are not UTF-8.
#pragma once

#include "server/config/config_entry.hpp"

namespace haricot::server {

/// The text of one entry, without its comments.
struct Statement {
  ConfigLine line;
  std::string text;
};

/// Throws `BadUsage` for a quote or a list that is not closed.
std::vector<Statement> split_statements(std::string_view text, std::string_view path);

/// For a statement that is not TOML. Empty if its strings are faulty, which toml++ explains better.
/// Throws `BadUsage` for any other fault, and where its meaning is in doubt.
std::optional<ConfigEntry> read_legacy_entry(const Statement& statement);

}  // namespace haricot::server
