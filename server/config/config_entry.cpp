#include "server/config/config_entry.hpp"

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/exit.hpp"

namespace haricot::server {

std::string plain_key(std::string_view key) {
  std::string name = protocol::lowered(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string with_controls_escaped(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown;
}

std::string ConfigLine::message(std::string_view text) const {
  return fmt::format("{}, line {}: {}", path, number, with_controls_escaped(text));
}

void ConfigLine::refuse(std::string_view cause) const {
  throw BadUsage(message(cause));
}

std::string as_toml_list(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) {
    list += fmt::format("{}{:?}", list.empty() ? "" : ", ", text);
  }
  return '[' + list + ']';
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace haricot::server
