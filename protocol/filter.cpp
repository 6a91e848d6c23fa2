#include "protocol/filter.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/options.hpp"
#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

struct Condition {
  std::string_view name;
  std::string Filter::* value;
  /// The words that it takes, as they would stand in a sentence. Empty if it takes any text.
  std::string_view words = {};
};

constexpr auto conditions = std::to_array<Condition>({
    {"contains", &Filter::contains},
    {"error", &Filter::error},
    {"label", &Filter::label},
    {"reason", &Filter::reason},
    {"cause", &Filter::cause,
     "none, failed, released, timeout, disconnect, buried, expired, flushed or discarded"},
    {"outcome", &Filter::outcome, "done, failed, deleted, flushed, retried, expired or discarded"},
    {"rerun", &Filter::rerun, "true or false"},
});

const Condition* find_condition(std::string_view name) {
  const auto* found = std::ranges::find_if(
      conditions, [&](const Condition& each) { return is_word(name, each.name); });
  return found != conditions.end() ? found : nullptr;
}

bool is_among(std::string_view typed, std::string_view words) {
  for (auto word = take_word(words); !word.empty(); word = take_word(words)) {
    if (word != "or" && is_word(typed, trim(word, ","))) {
      return true;
    }
  }
  return false;
}

std::string_view add_where(std::string_view text, Filter& filter) {
  const bool has_value = text.find('=') != std::string_view::npos;
  const std::string_view pointer = take_until(text, '=');
  if (!has_value || !is_json_pointer(pointer) || text.size() > max_filter_text) {
    return "POINTER=VALUE, such as /customer/id=7, with up to 256 bytes on each side";
  }
  if (filter.where.size() == max_where_conditions) {
    return "at most 8 of these";
  }
  filter.where.push_back({std::string(pointer), std::string(text)});
  return {};
}

}  // namespace

bool is_filter_name(std::string_view name) {
  return is_word(name, "where") || find_condition(name) != nullptr;
}

std::string_view set_filter(std::string_view name, std::string_view value, Filter& filter) {
  const Condition* condition = find_condition(name);
  if (condition == nullptr) {
    return is_word(name, "where") ? add_where(value, filter) : "a known option";
  }
  std::string& stored = filter.*condition->value;
  if (!stored.empty()) {
    return "each option once";
  }
  if (!condition->words.empty()) {
    stored = is_among(value, condition->words) ? lowered(value) : "";
    return stored.empty() ? condition->words : "";
  }
  // An empty text would match every job, as when a script's variable is unset.
  stored = value.size() <= max_filter_text ? value : "";
  return stored.empty() ? "a text of 1 to 256 bytes" : "";
}

std::string format_filter(const Filter& filter) {
  std::string options;
  for (const Condition& condition : conditions) {
    if (const std::string& value = filter.*condition.value; !value.empty()) {
      options += fmt::format(" {}={}", condition.name, percent_encoded(value));
    }
  }
  for (const Filter::Where& where : filter.where) {
    options += " where=" + percent_encoded(where.pointer + "=" + where.value);
  }
  return options;
}

std::optional<Filter> parse_filter(std::string_view options) {
  ParsedOptions parsed = parse_options(options, option::filter);
  return parsed.bad_word.empty() ? std::optional(std::move(parsed.options.filter)) : std::nullopt;
}

bool is_json_pointer(std::string_view text) {
  for (std::size_t at = text.find('~'); at != std::string_view::npos; at = text.find('~', at + 1)) {
    if (text.substr(at, 2) != "~0" && text.substr(at, 2) != "~1") {
      return false;
    }
  }
  return text.starts_with('/') && text.size() <= max_filter_text;
}

std::string percent_encoded(std::string_view text) {
  std::string word;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    word += byte <= ' ' || byte == 0x7f || c == '%' ? fmt::format("%{:02X}", byte) : std::string{c};
  }
  return word;
}

std::optional<std::string> percent_decoded(std::string_view word) {
  std::string text;
  while (!word.empty()) {
    const bool has_escape = word.find('%') != std::string_view::npos;
    text += take_until(word, '%');
    if (has_escape) {
      unsigned char byte = 0;
      if (word.size() < 2 ||
          std::from_chars(&word[0], &word[1] + 1, byte, 16).ptr != &word[1] + 1) {
        return std::nullopt;
      }
      text += static_cast<char>(byte);
      word.remove_prefix(2);
    }
  }
  return text;
}

}  // namespace haricot::protocol
