// The pieces of a command line: words, numbers and names.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace haricot::protocol {

inline constexpr std::size_t max_tube_name = 200;

/// All that `isspace` takes in the C locale.
inline constexpr std::string_view white_space = " \t\n\v\f\r";
/// What typed or pasted text may have around it.
inline constexpr std::string_view blanks_and_line_ends = " \t\r\n";
/// What some editors begin a file of UTF-8 with.
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
}
constexpr bool is_letter(char c) {
  return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

inline std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// Whether `typed` is the lower-case `word`, in any letter case.
constexpr bool is_word(std::string_view typed, std::string_view word) {
  const auto same = [](char a, char b) { return a == b || to_lower(a) == b; };
  return typed.size() == word.size() && std::equal(typed.begin(), typed.end(), word.begin(), same);
}

constexpr void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
}

/// Takes the next word off the front of `text`. Empty when only blanks are left.
constexpr std::string_view take_word(std::string_view& text) {
  const char* const end = text.data() + text.size();
  const char* first = text.data();
  while (first != end && is_blank(*first)) {
    ++first;
  }
  const char* last = first;
  while (last != end && !is_blank(*last)) {
    ++last;
  }
  text = {last, end};
  return {first, last};
}

/// Takes all up to the first `separator`, and the separator, off the front of `text`.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// Takes characters off the front of `text` for as long as they fit.
constexpr std::string_view take_while(std::string_view& text, std::predicate<char> auto fits) {
  const std::string_view taken(text.begin(), std::find_if_not(text.begin(), text.end(), fits));
  text.remove_prefix(taken.size());
  return taken;
}

/// Drops any of `characters` from both ends.
constexpr std::string_view trim(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

/// Digits alone, within the range of `Number`.
template <std::unsigned_integral Number>
std::optional<Number> parse_number(std::string_view word) {
  Number number = 0;
  const char* end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) {
    return std::nullopt;
  }
  return number;
}

/// `true` or `false`, in any letter case.
constexpr std::optional<bool> parse_switch(std::string_view word) {
  return is_word(word, "true") || is_word(word, "false") ? std::optional(is_word(word, "true"))
                                                         : std::nullopt;
}

/// Where a command takes a tube or all tubes, this stands for all.
inline constexpr std::string_view all_tubes = "*";

constexpr bool is_tube_name(std::string_view name) {
  constexpr std::string_view punctuation = "-+/;.$_()";
  return !name.empty() && name.size() <= max_tube_name && name.front() != '-' &&
         std::all_of(name.begin(), name.end(), [&](char c) {
           return is_letter(c) || is_digit(c) || punctuation.find(c) != std::string_view::npos;
         });
}

/// A pattern ends in `*`, and matches the tubes whose names begin with the rest, its stem.
constexpr bool is_pattern(std::string_view name) {
  return name.ends_with('*');
}
constexpr std::string_view stem_of(std::string_view name) {
  return name.substr(0, name.size() - (is_pattern(name) ? 1 : 0));
}

constexpr bool is_tube_or_pattern(std::string_view name) {
  return name == all_tubes || (name.size() <= max_tube_name && is_tube_name(stem_of(name)));
}

/// Either may be a tube's name or a pattern. A name matches only itself.
constexpr bool matches(std::string_view entry, std::string_view name) {
  return is_pattern(entry) ? name.starts_with(stem_of(entry)) : name == entry;
}

}  // namespace haricot::protocol
