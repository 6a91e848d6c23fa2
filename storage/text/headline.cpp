#include "storage/text/headline.hpp"

#include "protocol/words.hpp"

namespace haricot::storage::text {
namespace {

/// A terminal's colour code is this, any parameters, and one final character.
constexpr std::string_view colour_introducer = "\x1b[";

void skip_colour(std::string_view& text) {
  text.remove_prefix(colour_introducer.size());
  protocol::take_while(text, [](char c) { return c >= ' ' && c <= '?'; });
  text.remove_prefix(text.empty() ? 0 : 1);
}

void skip_white_space(std::string_view& text) {
  protocol::take_while(text, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
}

/// The next line that is not blank, trimmed and without colours. Empty if there is none.
std::string take_plain_line(std::string_view& text) {
  for (skip_white_space(text); text.starts_with(colour_introducer); skip_white_space(text)) {
    skip_colour(text);
  }
  std::string_view line = protocol::take_until(text, '\n');
  std::string plain;
  for (std::size_t at = 0; (at = line.find(colour_introducer)) != std::string_view::npos;) {
    plain += line.substr(0, at);
    line.remove_prefix(at);
    skip_colour(line);
  }
  plain += line;
  plain.resize(plain.find_last_not_of(protocol::white_space) + 1);
  return plain;
}

/// An exception's line is the first after its frames that is not indented, and the last of a chain
/// is the one that was not caught. If the text is cut off before any, the last frame stands in.
std::string python_exception(std::string_view text) {
  std::string_view exception;
  std::string_view frame;
  // The tracebacks of an exception group are indented, behind a `|`.
  std::size_t margin = 0;
  bool is_in_frames = false;
  while (!text.empty()) {
    protocol::take_while(text, [](char c) { return c == '\n'; });
    const std::string_view line = protocol::take_until(text, '\n');
    const std::string_view content = line.substr(std::min(margin, line.size()));
    if (line.find("Traceback (most recent call last):") != std::string_view::npos) {
      const std::size_t bar = line.find_first_of("+|");
      margin = bar != std::string_view::npos ? bar + 2 : 0;
    } else if (content.starts_with("  File ")) {
      is_in_frames = true;
      frame = text.empty() ? frame : content;
    } else if (is_in_frames && !content.empty() && content[0] != ' ' && content[0] != '\r') {
      is_in_frames = false;
      exception = content;
    }
  }
  return take_plain_line(exception.empty() ? frame : exception);
}

/// Node begins with `FILE:LINE`, that line of the source, and a line of `^` under it.
std::string node_exception(std::string_view first, std::string_view rest) {
  const std::size_t colon = first.find_last_not_of("0123456789");
  if (colon == std::string_view::npos || first[colon] != ':' || first.ends_with(':')) {
    return {};
  }
  protocol::take_until(rest, '\n');
  const bool is_underlined = take_plain_line(rest).starts_with('^');
  return is_underlined ? take_plain_line(rest) : "";
}

}  // namespace

std::string headline_of(std::string_view error, std::size_t size) {
  std::string_view rest = error;
  std::string line = take_plain_line(rest);
  // A syntax error's traceback has no heading.
  const bool is_python = line.find("Traceback") != std::string::npos || line.starts_with("File \"");
  if (std::string named = is_python ? python_exception(error) : node_exception(line, rest);
      !named.empty()) {
    line = std::move(named);
  } else if (line.ends_with('{') || line.ends_with('[')) {
    for (std::string next; line.size() < size && !(next = take_plain_line(rest)).empty();) {
      line.append(" ").append(next);
    }
  }
  return std::string(cut(line, size));
}

}  // namespace haricot::storage::text
