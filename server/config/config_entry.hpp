// One `key = value` of a config file, and how to tell the operator about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace haricot::server {

struct ConfigLine {
  std::string_view path;
  std::size_t number = 1;

  /// The text after the path and the line's number, with its control characters escaped.
  std::string message(std::string_view text) const;

  /// Throws `BadUsage`.
  [[noreturn]] void refuse(std::string_view cause) const;
};

struct ConfigValue {
  /// A string's content, or else the value as the file spells it: `1.10` may be a folder's name.
  std::string text;
  /// Set for a TOML integer.
  std::optional<std::int64_t> integer = {};
};

struct ConfigEntry {
  /// Where it begins.
  ConfigLine line;
  /// As the file spells it.
  std::string key;
  /// The items of a list, or the one value.
  std::vector<ConfigValue> values;
  bool is_toml = true;
  /// Set for a TOML array, also of one item.
  bool is_list = false;
};

/// One `[[access]]` or `[[schedule]]`.
struct ConfigTable {
  ConfigLine line;
  std::vector<ConfigEntry> entries;
};

/// A file may spell a key with capitals and underscores.
std::string plain_key(std::string_view key);

/// For a message that quotes a value. A line end becomes `\x0a`.
std::string with_controls_escaped(std::string_view text);

/// Such as `["a", "b"]`.
std::string as_toml_list(const std::vector<std::string>& texts);

/// Without a pair of plain quotes around it.
std::string_view without_quotes(std::string_view text);

}  // namespace haricot::server
