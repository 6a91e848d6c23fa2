#include "protocol/yaml.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

bool reads_as_text(std::string_view name) {
  constexpr std::array<std::string_view, 9> yaml_words = {"true", "false", "yes", "no",  "on",
                                                          "off",  "y",     "n",   "null"};
  return !name.empty() && is_letter(name.front()) &&
         std::none_of(yaml_words.begin(), yaml_words.end(),
                      [&](std::string_view word) { return is_word(name, word); });
}

}  // namespace

void Yaml::start(std::string_view key) {
  text_.append(indent_).append(key).append(": ");
  if (!indent_.empty()) {
    indent_ = "  ";
  }
}

void Yaml::bare(std::string_view key, std::string_view value) {
  start(key);
  text_.append(value).push_back('\n');
}

void Yaml::quoted(std::string_view key, std::string_view value) {
  start(key);
  text_ += '"';
  for (const char c : value) {
    if (c == '"' || c == '\\') {
      text_ += {'\\', c};
    } else if (c >= ' ' && c <= '~') {
      text_ += c;
    } else {
      text_ += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  text_ += "\"\n";
}

void Yaml::name(std::string_view key, std::string_view value) {
  if (reads_as_text(value)) {
    bare(key, value);
  } else {
    quoted(key, value);
  }
}

void Yaml::entry(std::string_view value) {
  text_.append("- ").append(value).push_back('\n');
}

void Yaml::list(std::string_view key, bool empty) {
  text_.append(key).append(empty ? ": []\n" : ":\n");
}

void Yaml::next_map() {
  indent_ = "- ";
}

}  // namespace haricot::protocol
