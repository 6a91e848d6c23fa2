#include "server/config/config_file.hpp"

#include <array>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/exit.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t max_file_size = 16U << 20;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> piece{};
  while (text.size() <= max_file_size && file.read(piece.data(), piece.size()).gcount() > 0) {
    text.append(piece.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > max_file_size) {
    throw BadUsage(fmt::format("{} is larger than 16 MiB. Check --config", path));
  }
  if (!file.eof()) {
    throw BadUsage(fmt::format("cannot read {}: {}. Check --config", path, std::strerror(errno)));
  }
  if (text.find('\0') != std::string::npos) {
    throw BadUsage(fmt::format("{} is UTF-16, or no text at all. Save it as UTF-8", path));
  }
  return text;
}

bool has_value(std::string_view setting) {
  protocol::take_until(setting, '=');
  return !protocol::take_word(setting).empty();
}

/// Follows quotes and brackets from line to line.
struct Scanner {
  int open_lists = 0;
  std::string_view flaw;

  std::string_view without_comment(std::string_view line) {
    const bool begins_setting = open_lists == 0;
    char quote = '\0';
    std::size_t size = 0;
    for (; size < line.size() && (quote != '\0' || line[size] != '#'); ++size) {
      const char c = line[size];
      if (quote == '"' && c == '\\') {
        flaw = "escapes are not read. Put the text in single quotes";
      } else if (c == quote && line[size - 1] == quote) {
        // CLI11 would take `allow = ""` for an empty list, which lets in everyone.
        flaw = "a text is empty or in triple quotes";
        quote = '\0';
      } else if (quote != '\0') {
        quote = c == quote ? '\0' : quote;
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else {
        open_lists += static_cast<int>(c == '[') - static_cast<int>(c == ']');
      }
    }
    line = line.substr(0, size);
    protocol::skip_blanks(line);
    if (quote != '\0') {
      flaw = "a quote is not closed";
    } else if (line.find("\xE2\x80\x9C") != std::string_view::npos) {
      flaw = "these are typographic quotes. Type plain ones";
    } else if (begins_setting && line.starts_with('[')) {
      flaw = "there are no [sections]. Write each flag as key = value";
    } else if (open_lists < 0 || (begins_setting && !line.empty() && !has_value(line))) {
      flaw = "expected key = value";
    }
    return line;
  }
};

}  // namespace

std::string read_config_text(const std::string& path) {
  const std::string whole = read_file(path);
  std::string_view rest = whole;
  rest.remove_prefix(rest.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::string text;
  Scanner scanner;
  std::size_t setting_line = 0;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    setting_line = scanner.open_lists == 0 ? number : setting_line;
    text += scanner.without_comment(line);
    text += scanner.open_lists > 0 ? ' ' : '\n';
    if (!scanner.flaw.empty()) {
      throw BadUsage(fmt::format("{}, line {}: {}: {}", path, number, scanner.flaw, line));
    }
  }
  if (scanner.open_lists > 0) {
    throw BadUsage(fmt::format("{}, line {}: the list is not closed", path, setting_line));
  }
  return text;
}

}  // namespace haricot::server
