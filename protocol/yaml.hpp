// Writes the flat YAML of stats and lists. Many clients read it with a split on ": " rather than
// a parser, so each value stays on one line, and is quoted only where those clients allow it.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace haricot::protocol {

class Yaml {
 public:
  void number(std::string_view key, std::integral auto value) { bare(key, std::to_string(value)); }

  /// A value that the caller knows to be plain YAML.
  void bare(std::string_view key, std::string_view value);

  /// Any bytes, as one double-quoted ASCII line.
  void quoted(std::string_view key, std::string_view value);

  /// A tube's name: quoted only if YAML 1.1 or 1.2 would take it for something else than text.
  void name(std::string_view key, std::string_view value);

  /// Opens a list of maps, which lasts to the end of the document.
  void list(std::string_view key, bool empty);

  /// Makes the keys that follow a new map in the open list.
  void next_map();

  const std::string& text() const { return text_; }

 private:
  void start(std::string_view key);

  std::string text_ = "---\n";
  std::string_view indent_;
};

}  // namespace haricot::protocol
