#include "server/config/legacy_config.hpp"

#include <array>

#include <fmt/format.h>

#include "protocol/times.hpp"
#include "protocol/words.hpp"

namespace haricot::server {
namespace {

using protocol::trim;
using protocol::white_space;

constexpr std::size_t nowhere = std::string_view::npos;

std::string with_line_feeds(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) {
      result += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return result;
}

/// The size of the string that `text` begins with, quotes included, or `nowhere` if it has no end.
std::size_t quoted_size(std::string_view text) {
  const char quote = text.front();
  const bool triple = text.starts_with(std::string(3, quote));
  const std::string_view closing = text.substr(0, triple ? 3 : 1);
  for (std::size_t i = closing.size(); i < text.size() && (triple || text[i] != '\n'); ++i) {
    if (text.substr(i).starts_with(closing)) {
      return triple ? std::min(text.find_first_not_of(quote, i), text.size()) : i + 1;
    }
    i += quote == '"' && text[i] == '\\' ? 1 : 0;
  }
  return nowhere;
}

/// Takes a string, a comment or one other character off the front of `text`.
std::string_view take_token(std::string_view& text, ConfigLine& line) {
  std::size_t size = 1;
  if (text.front() == '#') {
    size = text.find('\n');
  } else if (text.front() == '"' || text.front() == '\'') {
    size = quoted_size(text);
    if (size == nowhere) {
      line.refuse(fmt::format("a quote is not closed: {}", protocol::take_until(text, '\n')));
    }
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(token.size());
  line.number += static_cast<std::size_t>(std::ranges::count(token, '\n'));
  return token;
}

/// Takes a line off the front of `text`, or as many as a list runs over.
Statement take_statement(std::string_view& text, ConfigLine& line) {
  Statement statement{line};
  int open_lists = 0;
  while (!text.empty()) {
    const std::string_view token = take_token(text, line);
    if (token == "\n" && open_lists <= 0) {
      break;
    }
    open_lists += static_cast<int>(token == "[") - static_cast<int>(token == "]");
    statement.text += token == "\n" || token.starts_with('#') ? " " : token;
  }
  if (open_lists > 0) {
    statement.line.refuse("the list is not closed");
  }
  statement.text = std::string(trim(statement.text, white_space));
  return statement;
}

/// A value in a statement's text.
struct Item {
  std::string_view text;
  bool quoted = false;
};

/// Takes a string off the front of `text`, and the mark that parts it from the next value.
std::optional<Item> take_quoted_item(std::string_view& text) {
  const std::size_t size = quoted_size(text);
  if (size == nowhere) {
    return std::nullopt;
  }
  const std::string_view content = text.substr(1, size - 2);
  const bool needs_toml =
      content.starts_with(text.front()) || (text.front() == '"' && content.find('\\') != nowhere);
  const bool runs_on = size < text.size() && std::string_view(" \t,;.").find(text[size]) == nowhere;
  text.remove_prefix(std::min(size + 1, text.size()));
  return needs_toml || runs_on ? std::nullopt : std::optional(Item{content, true});
}

/// Commas part the values, or spaces if there is neither a comma nor a pair of brackets.
std::optional<std::vector<Item>> split_items(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  const char separator = bracketed || text.find(',') != nowhere ? ',' : ' ';
  text = bracketed ? text.substr(1, text.size() - 2) : text;
  std::vector<Item> items;
  while (!(text = trim(text, white_space)).empty()) {
    if (text.front() == '"' || text.front() == '\'' || text.front() == '`') {
      const auto item = take_quoted_item(text);
      if (!item) {
        return std::nullopt;
      }
      items.push_back(*item);
    } else if (const auto bare = protocol::take_until(text, separator); !bare.empty()) {
      items.push_back({trim(bare, white_space)});
    }
  }
  return items;
}

/// If `item` seems to go on with the options of `tube`, what belongs between the two. `adjoins`
/// is whether one character is all that parts them.
std::optional<char> tube_joint(std::string_view tube, std::string_view item, bool adjoins) {
  const std::string_view last = tube.substr(tube.find_last_of(" \t") + 1);
  const std::string_view first = protocol::take_word(item);
  if (first.find('=') != nowhere) {
    return ' ';
  }
  const bool in_steps = protocol::is_word(last.substr(0, last.find(':')), "backoff=steps");
  const bool in_number = adjoins && last.find('=') != nowhere;  // As in `max-jobs=1,000`.
  const bool goes_on = (in_steps || in_number) && protocol::parse_seconds(first);
  return goes_on ? std::optional(',') : std::nullopt;
}

/// Split at its commas, `[mail backoff=steps:10,30,60]` would configure the tubes `30` and `60`.
void refuse_split_tubes(const ConfigLine& line, const std::vector<Item>& items) {
  std::vector<std::string> tubes{std::string(items.front().text)};
  for (std::size_t i = 1; i < items.size(); ++i) {
    const Item& before = items[i - 1];
    const Item& item = items[i];
    const bool adjoins = before.text.data() + before.text.size() + 1 == item.text.data();
    const auto joint =
        before.quoted || item.quoted ? std::nullopt : tube_joint(tubes.back(), item.text, adjoins);
    if (joint) {
      tubes.back().append(1, *joint).append(item.text);
    } else {
      tubes.emplace_back(item.text);
    }
  }
  if (tubes.size() < items.size()) {
    line.refuse("without quotes, it is not clear where a tube's options end. Write: tube = " +
                as_toml_list(tubes));
  }
}

bool starts_with_typographic_quote(const Item& item) {
  const auto starts = [&](std::string_view quote) { return item.text.starts_with(quote); };
  return !item.quoted &&
         std::ranges::any_of(std::array{"\u201C", "\u201D", "\u201E", "\u2018"}, starts);
}

/// It comes with text that is pasted from a web page, and no message would show it.
bool has_no_break_space(const Item& item) {
  constexpr std::string_view space = "\u00A0";
  return !item.quoted && (item.text.starts_with(space) || item.text.ends_with(space));
}

}  // namespace

std::vector<Statement> split_statements(std::string_view text, std::string_view path) {
  const std::string lines = with_line_feeds(text);
  std::vector<Statement> statements;
  ConfigLine line{path};
  for (std::string_view rest = lines; !rest.empty();) {
    Statement statement = take_statement(rest, line);
    if (!statement.text.empty() && !statement.text.starts_with(';')) {
      statements.push_back(std::move(statement));
    }
  }
  return statements;
}

std::optional<ConfigEntry> read_legacy_entry(const Statement& statement) {
  const auto refuse_if = [&](bool faulty, std::string_view cause) {
    if (faulty) {
      statement.line.refuse(fmt::format("{}: {}", cause, statement.text));
    }
  };
  std::string_view text = statement.text;
  refuse_if(text.starts_with('['), "there are no [sections]. Write each flag as key = value");
  const std::string_view key = without_quotes(trim(protocol::take_until(text, '='), white_space));
  const auto items = split_items(trim(text, white_space));
  if (!items) {
    return std::nullopt;
  }
  refuse_if(has_no_break_space({key}) || std::ranges::any_of(*items, has_no_break_space),
            "there is a no-break space (U+00A0). Type a plain one");
  // `allow = ,` must not pass for an empty list, which lets in everyone.
  refuse_if(items->empty(), "expected key = value");
  refuse_if(std::ranges::any_of(*items, starts_with_typographic_quote),
            "these are typographic quotes. Type plain ones");
  if (protocol::is_word(key, "tube")) {
    refuse_split_tubes(statement.line, *items);
  }
  ConfigEntry entry{.line = statement.line, .key = std::string(key), .is_toml = false};
  for (const Item& item : *items) {
    entry.values.push_back({std::string(item.text)});
  }
  return entry;
}

}  // namespace haricot::server
