#include "storage/text/needle.hpp"

#include <cstring>
#include <functional>

#include <boost/locale/utf.hpp>

#include "protocol/words.hpp"

namespace haricot::storage::text {
namespace {

constexpr int most_escapings = 3;

/// Besides what JSON must escape, this leaves out what PHP, Go and .NET do for the sake of HTML.
bool is_never_escaped(char c) {
  return c >= ' ' && c <= '~' && std::string_view("\"\\/'<>&+=`").find(c) == std::string_view::npos;
}

bool has(std::string_view bytes, std::string_view part) {
  return !bytes.empty() && memmem(bytes.data(), bytes.size(), part.data(), part.size()) != nullptr;
}

/// For a text that begins with `\uXXXX`. Any other is left as it is.
std::optional<char32_t> take_code_unit(std::string_view& text) {
  constexpr std::size_t size = 6;
  std::uint16_t unit = 0;
  if (text.size() < size || !text.starts_with("\\u") ||
      std::from_chars(&text[2], text.data() + size, unit, 16).ptr != text.data() + size) {
    return std::nullopt;
  }
  text.remove_prefix(size);
  return unit;
}

/// `text` begins with a backslash. One that begins no escape stands for itself.
void take_escape(std::string_view& text, char*& out) {
  using namespace std::string_view_literals;
  constexpr std::string_view letters = "\\\"/'0nrtbf";
  constexpr std::string_view meanings = "\\\"/'\0\n\r\t\b\f"sv;
  const auto* letter = text.size() > 1 ? std::ranges::find(letters, text[1]) : letters.end();
  if (letter != letters.end()) {
    *out++ = meanings.begin()[letter - letters.begin()];
    text.remove_prefix(2);
  } else if (std::optional<char32_t> code = take_code_unit(text)) {
    if (*code >= 0xd800 && *code < 0xdc00) {
      code = 0x10000 + ((*code & 0x3ff) << 10) + (take_code_unit(text).value_or(0) & 0x3ff);
    }
    out = boost::locale::utf::utf_traits<char>::encode(*code, out);
  } else {
    *out++ = '\\';
    text.remove_prefix(1);
  }
}

/// In place, since no escape is shorter than its meaning. False if there was none.
bool unescape(std::string& text) {
  char* out = text.data();
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t plain = std::min(rest.find('\\'), rest.size());
    out = std::copy_n(rest.begin(), plain, out);
    rest.remove_prefix(plain);
    if (!rest.empty()) {
      take_escape(rest, out);
    }
  }
  const std::size_t size_before = text.size();
  text.resize(static_cast<std::size_t>(out - text.data()));
  return text.size() < size_before;
}

}  // namespace

Needle::Needle(std::string_view text) : text_(text) {
  while (!text.empty()) {
    if (const std::string_view part = protocol::take_while(text, is_never_escaped); !part.empty()) {
      plain_parts_.emplace_back(part);
    }
    protocol::take_while(text, std::not_fn(is_never_escaped));
  }
  std::ranges::sort(plain_parts_, std::greater(), &std::string::size);
}

bool Needle::occurs_in(std::string_view bytes, std::size_t& work) const {
  for (const std::string& part : plain_parts_) {
    work += bytes.size();
    if (!has(bytes, part)) {
      return false;
    }
  }
  if ((!plain_parts_.empty() && plain_parts_.front() == text_) || has(bytes, text_)) {
    return true;
  }
  // Decoding takes about this many times as long as searching.
  constexpr std::size_t cost_of_decoding = 4;
  std::string decoded(bytes);
  for (int level = 0; level < most_escapings; ++level) {
    work += cost_of_decoding * decoded.size();
    if (!unescape(decoded)) {
      return false;
    }
    if (has(decoded, text_)) {
      return true;
    }
  }
  return false;
}

// A byte can become `\u00XX`, whose backslash then doubles with each further escaping.
std::size_t Needle::longest_form() const {
  return text_.size() * (5 + (std::size_t{1} << most_escapings));
}

}  // namespace haricot::storage::text
