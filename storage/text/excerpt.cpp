#include "storage/text/excerpt.hpp"

#include "protocol/words.hpp"

namespace haricot::storage::text {
namespace {

/// Such a code is ESC, `[`, any parameters, and one final character.
std::string without_colours(std::string_view line) {
  constexpr std::string_view introducer = "\x1b[";
  std::string plain;
  for (std::size_t at = 0; (at = line.find(introducer)) != std::string_view::npos;) {
    plain += line.substr(0, at);
    line.remove_prefix(at + introducer.size());
    protocol::take_while(line, [](char c) { return c >= ' ' && c <= '?'; });
    line.remove_prefix(line.empty() ? 0 : 1);
  }
  return plain += line;
}

}  // namespace

std::string_view cut(std::string_view text, std::size_t size) {
  const auto continues_a_character = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0) == 0x80;
  };
  for (int step = 0; step < 3 && size > 0 && continues_a_character(size); ++step) {
    --size;
  }
  return text.substr(0, size);
}

std::string first_line(std::string_view text, std::size_t size) {
  while (!text.empty()) {
    const std::string line = without_colours(protocol::take_until(text, '\n'));
    if (const auto trimmed = protocol::trim(line, protocol::white_space); !trimmed.empty()) {
      return std::string(cut(trimmed, size));
    }
  }
  return {};
}

}  // namespace haricot::storage::text
