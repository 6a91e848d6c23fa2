#include "storage/text/reason.hpp"

#include <array>
#include <functional>

#include "protocol/words.hpp"
#include "storage/text/headline.hpp"

namespace haricot::storage::text {
namespace {

using protocol::is_digit;
using protocol::is_letter;
using protocol::take_while;

/// The line is cut only after its ids have shrunk, or their lengths would decide where.
constexpr std::size_t longest_line_read = 1024;
/// Shorter runs of letters and digits are words, such as `sha256` and `facade`.
constexpr std::size_t shortest_id = 8;

bool is_one_of(char c, std::string_view characters) {
  return std::ranges::find(characters, c) != characters.end();
}

bool is_alphanumeric(char c) {
  return is_letter(c) || is_digit(c);
}

bool is_capital(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_small(char c) {
  return c >= 'a' && c <= 'z';
}

bool is_hex_digit(char c) {
  return is_digit(c) || (protocol::to_lower(c) >= 'a' && protocol::to_lower(c) <= 'f');
}

/// An email address may have letters that are not ASCII.
bool is_in_word(char c) {
  return is_alphanumeric(c) || is_one_of(c, "._-+:@") || static_cast<unsigned char>(c) >= 0x80;
}

/// Numbers, dates, UUIDs, hashes, and IP and memory addresses.
bool is_numeral(std::string_view word) {
  word.remove_prefix(word.starts_with("0x") ? 2 : 0);
  return std::ranges::all_of(word,
                             [](char c) { return is_hex_digit(c) || is_one_of(c, ".:-+"); }) &&
         (std::ranges::any_of(word, is_digit) || word.size() >= shortest_id);
}

/// Such as `900ms`, `1m2.5s` and `12MiB`. The unit changes with the amount.
bool is_quantity(std::string_view word) {
  constexpr auto units =
      std::to_array<std::string_view>({"ns", "us", "µs", "ms", "s", "m", "h", "d", "B", "kB", "KB",
                                       "MB", "GB", "KiB", "MiB", "GiB"});
  const auto is_in_amount = [](char c) { return is_digit(c) || c == '.'; };
  while (!take_while(word, is_in_amount).empty() &&
         std::ranges::count(units, take_while(word, std::not_fn(is_digit))) > 0) {
    if (word.empty()) {
      return true;
    }
  }
  return false;
}

/// Modules, fields and files have dots too, so only endings count that those hardly ever have.
/// `scipy.io`, `this.db` and `config.local` are no hosts.
bool is_host(std::string_view word) {
  constexpr auto domains =
      std::to_array<std::string_view>({".com", ".net", ".org", ".edu", ".gov"});
  const std::string_view name = protocol::take_until(word, ':');
  return std::ranges::any_of(domains, [&](auto domain) { return name.ends_with(domain); }) &&
         std::ranges::none_of(name, is_capital);
}

/// A day's or a month's name, whole or in three letters, with a number close by.
bool is_in_date(std::string_view word, std::string_view before, std::string_view after) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "January",
       "February", "March", "April", "May", "June", "July", "August", "September", "October",
       "November", "December"});
  constexpr std::string_view longest_way = ", September 1";
  const auto is_meant = [&](auto name) { return word == name || word == name.substr(0, 3); };
  return word.size() >= 3 && is_capital(word.front()) && std::ranges::any_of(names, is_meant) &&
         (before.ends_with("# ") ||
          std::ranges::any_of(after.substr(0, longest_way.size()), is_digit));
}

/// Whether two thirds of it are capitalised words with a vowel, as in `Route53V2Client`.
bool is_made_of_words(std::string_view piece) {
  std::size_t in_words = 0;
  for (std::string_view rest = piece; !rest.empty();) {
    const std::string_view start = rest;
    rest.remove_prefix(1);
    const std::string_view word = start.substr(0, 1 + take_while(rest, is_small).size());
    const bool has_vowel = word.find_first_of("AEIOUaeiouy") != std::string_view::npos;
    in_words += is_capital(word.front()) && word.size() >= 3 && has_vowel ? word.size() : 0;
  }
  return in_words * 3 >= piece.size() * 2;
}

/// A name has few digits, and its capitals begin syllables. A random id, such as a ULID or the end
/// of `cus_NffrFeUfNV2Hib`, changes between the three kinds of character all the time.
bool is_random(std::string_view piece, bool follows_prefix) {
  if (piece.size() < shortest_id || is_made_of_words(piece)) {
    return false;
  }
  std::size_t runs_of_digits = 0;
  for (std::size_t i = 0; i < piece.size(); ++i) {
    runs_of_digits += is_digit(piece[i]) && (i == 0 || !is_digit(piece[i - 1])) ? 1 : 0;
  }
  const auto capitals = static_cast<std::size_t>(std::ranges::count_if(piece, is_capital));
  const bool has_small = std::ranges::any_of(piece, is_small);
  const bool has_many_capitals = has_small && capitals * 3 > piece.size();
  return runs_of_digits >= 2 || (runs_of_digits == 1 && (has_many_capitals || !has_small)) ||
         (follows_prefix && (runs_of_digits == 1 || (has_small && capitals >= 2))) ||
         (has_many_capitals && piece.size() >= 2 * shortest_id);
}

/// `1,234` and `#12` each become one mark, like `999`. A date may pad its day with a space.
void add_mark(std::string& reason) {
  if (reason.ends_with("#,") || reason.ends_with("#.")) {
    reason.pop_back();
  } else if (reason.ends_with("#  ")) {
    reason.back() = '#';
  } else if (!reason.ends_with('#')) {
    reason += '#';
  }
}

void add_piece(std::string_view piece, std::string& reason) {
  if (piece.ends_with("Exception") || piece.ends_with("Error")) {
    reason += piece;
    return;
  }
  if (is_numeral(piece) || is_random(piece, reason.ends_with('_'))) {
    return add_mark(reason);
  }
  while (!piece.empty()) {
    reason += take_while(piece, is_letter);
    if (!take_while(piece, is_digit).empty()) {
      add_mark(reason);
    }
  }
}

/// The size of the UUID that the text begins with, or 0. Its parts may lack digits.
std::size_t size_of_uuid(std::string_view text) {
  constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
  const auto fits = [](char c, char model) { return model == '0' ? is_hex_digit(c) : c == model; };
  return std::ranges::equal(text.substr(0, shape.size()), shape, fits) ? shape.size() : 0;
}

/// PHP's temporary files are named `php` and six random characters, and Python's `tmp` and eight.
bool is_temporary_file(std::string_view word, std::string_view before) {
  const std::string_view stem = protocol::take_until(word, '.');
  return before.ends_with("/tmp/") && ((stem.starts_with("php") && stem.size() == 9) ||
                                       (stem.starts_with("tmp") && stem.size() == 11));
}

void add_word(std::string_view word, std::string& reason) {
  // This is the port of `[::1]:443`, which is one address, like `10.0.0.1:443`.
  constexpr std::string_view address = "[#]";
  if (reason.ends_with(address) && word.starts_with(':') && is_numeral(word)) {
    reason.resize(reason.size() - address.size());
  }
  const std::size_t at = word.find('@');
  if (is_numeral(word) || is_quantity(word) || is_host(word) || is_temporary_file(word, reason) ||
      (at != std::string_view::npos && at > 0 && word.find('.', at) != std::string_view::npos)) {
    return add_mark(reason);
  }
  while (!word.empty()) {
    reason += take_while(word, std::not_fn(is_alphanumeric));
    if (const std::size_t size = size_of_uuid(word); size > 0) {
      word.remove_prefix(size);
      add_mark(reason);
    } else {
      add_piece(take_while(word, is_alphanumeric), reason);
    }
  }
}

}  // namespace

std::string reason_in(std::string_view error) {
  const std::string line = headline_of(error, longest_line_read);
  std::string reason;
  for (std::string_view rest = line; !rest.empty();) {
    reason += take_while(rest, std::not_fn(is_in_word));
    const std::string_view run = take_while(rest, is_in_word);
    if (run.ends_with(':') && rest.starts_with("//")) {
      take_while(rest, [](char c) { return !is_one_of(c, " \t\"'`<>)"); });
      add_mark(reason);
      continue;
    }
    // A full stop or a colon at the end belongs to the sentence.
    const std::string_view word = run.substr(0, run.find_last_not_of(".:") + 1);
    is_in_date(word, reason, rest) ? add_mark(reason) : add_word(word, reason);
    reason += run.substr(word.size());
  }
  return std::string(cut(reason, longest_excerpt));
}

}  // namespace haricot::storage::text
