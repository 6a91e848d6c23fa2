#include "protocol/yaml.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

// What follows is the types of YAML 1.1 and the core schema of YAML 1.2, as far as a tube's name
// can spell them. A name has no `:`, `~`, `<` or `=`, and does not start with `-`.

constexpr std::string_view decimal_digits = "0123456789";

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

/// Takes one character off the front of `text`, if it is one of these.
bool take_one_of(std::string_view& text, std::string_view characters) {
  const bool found = has_any(text.substr(0, 1), characters);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

bool is_yaml_word(std::string_view name) {
  constexpr auto words = std::to_array<std::string_view>(
      {"y",    "Y",     "yes",   "Yes",   "YES",   "n",     "N",    "no",   "No",
       "NO",   "on",    "On",    "ON",    "off",   "Off",   "OFF",  "true", "True",
       "TRUE", "false", "False", "FALSE", "null",  "Null",  "NULL", ".nan", ".NaN",
       ".NAN", ".inf",  ".Inf",  ".INF",  "+.inf", "+.Inf", "+.INF"});
  return std::ranges::find(words, name) != words.end();
}

bool is_yaml_date(std::string_view name) {
  constexpr std::string_view shape = "0000-00-00";
  return std::ranges::equal(
      name, shape, [](char c, char model) { return model == '0' ? is_digit(c) : c == model; });
}

bool is_yaml_integer(std::string_view name) {
  if (name.starts_with("0o")) {
    return is_made_of(name.substr(2), "01234567");
  }
  take_one_of(name, "+");
  if (name.starts_with("0x")) {
    return is_made_of(name.substr(2), "0123456789abcdefABCDEF_");
  }
  if (name.starts_with("0b")) {
    return is_made_of(name.substr(2), "01_");
  }
  if (name.starts_with('0')) {
    return is_made_of(name, "01234567_") || is_made_of(name, decimal_digits);
  }
  return !name.starts_with('_') && is_made_of(name, "0123456789_");
}

bool is_yaml_float(std::string_view name) {
  take_one_of(name, "+");
  const auto whole = take_while(name, [](char c) { return is_digit(c) || c == '_'; });
  const bool has_point = take_one_of(name, ".");
  const auto fraction =
      take_while(name, [](char c) { return is_digit(c) || c == '_' || c == '.'; });
  const bool has_exponent = take_one_of(name, "eE");
  const bool exponent_has_sign = has_exponent && take_one_of(name, "+-");
  if (whole.starts_with('_') || !(has_exponent ? is_made_of(name, decimal_digits) : name.empty())) {
    return false;
  }
  // The pattern that YAML 1.1 gives lets a fraction have more points; its examples, underscores.
  const bool in_1_1 = has_point && has_exponent == exponent_has_sign &&
                      !(has_any(fraction, ".") && has_any(fraction, "_"));
  const bool in_1_2 =
      !(whole.empty() && fraction.empty()) && !has_any(whole, "_") && !has_any(fraction, "._");
  return in_1_1 || in_1_2;
}

bool reads_as_text(std::string_view name) {
  return !name.empty() && !is_yaml_word(name) && !is_yaml_date(name) && !is_yaml_integer(name) &&
         !is_yaml_float(name);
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

void Yaml::list(std::string_view key, bool empty) {
  text_.append(key).append(empty ? ": []\n" : ":\n");
}

void Yaml::next_map() {
  indent_ = "- ";
}

}  // namespace haricot::protocol
