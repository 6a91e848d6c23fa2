#include "client/text.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::client {
namespace {

/// Enough to recognise a value by, while a message stays about a line long.
constexpr std::size_t max_quoted_characters = 80;

void append_escaped(std::string& shown, std::string_view bytes) {
  for (const char byte : bytes) {
    const std::size_t named = std::string_view("\t\n\r").find(byte);
    shown += named != std::string_view::npos
                 ? fmt::format("\\{}", "tnr"[named])
                 : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  return protocol::trim(text, protocol::blanks_and_line_ends);
}

std::optional<char32_t> take_character(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool valid = code != utf::illegal && code != utf::incomplete;
  text.remove_prefix(valid ? static_cast<std::size_t>(next - text.data()) : 1);
  return valid ? std::optional<char32_t>(code) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) {
      return false;
    }
  }
  return true;
}

bool is_control(char32_t character) {
  const auto within = [&](char32_t first, char32_t last) {
    return character >= first && character <= last;
  };
  // The last two ranges break lines or reorder the text around them.
  return character < ' ' || within(0x7f, 0x9f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const char* start = text.data();
    const std::optional<char32_t> character = take_character(text);
    const std::string_view bytes(start, text.data());
    if (character && (!is_control(*character) || kept.find(bytes) != std::string_view::npos)) {
      shown += bytes;
    } else {
      append_escaped(shown, bytes);
    }
  }
  return shown;
}

std::string excerpt(std::string_view text, std::size_t most) {
  std::string_view rest = text;
  for (std::size_t count = 0; count < most && !rest.empty(); ++count) {
    take_character(rest);
  }
  return printable(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : "...");
}

std::string quoted(std::string_view text) {
  return fmt::format("'{}'", excerpt(text, max_quoted_characters));
}

}  // namespace haricot::client
