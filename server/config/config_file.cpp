#include "server/config/config_file.hpp"

#include <toml++/toml.h>

#include <array>
#include <cstring>
#include <fstream>
#include <map>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/config/legacy_config.hpp"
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
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

/// toml++ makes a table for each part of a dotted key, and overflows its stack on very many. Such
/// a line fails as TOML, and may still be read as a list of addresses without commas.
void reject_endless_keys(std::string_view text) {
  constexpr std::ptrdiff_t max_dots = 256;
  for (toml::source_index number = 1; !text.empty(); ++number) {
    std::string_view line = protocol::take_until(text, '\n');
    for (line = line.substr(0, line.find('#')); !line.empty();) {
      if (std::ranges::count(protocol::take_until(line, ','), '.') > max_dots) {
        throw toml::parse_error("there are too many dots", toml::source_position{number, 1});
      }
    }
  }
}

/// Finds how values that are not strings are spelled, which toml++ does not keep.
class Spellings {
 public:
  explicit Spellings(std::string_view text) : rest_(text) {}

  /// Nodes must come in the order of the text.
  std::string of(const toml::node& node) {
    while (!rest_.empty() && position_ < node.source().begin) {
      skip_character();
    }
    const std::string_view value = rest_.substr(0, rest_.find_first_of(",]#\n"));
    return std::string(protocol::trim(value, protocol::white_space));
  }

 private:
  /// toml++ counts columns in characters of UTF-8.
  void skip_character() {
    position_ = rest_.front() == '\n' ? toml::source_position{position_.line + 1, 1}
                                      : toml::source_position{position_.line, position_.column + 1};
    rest_.remove_prefix(1);
    protocol::take_while(rest_, [](char c) { return (c & 0xC0) == 0x80; });
  }

  std::string_view rest_;
  toml::source_position position_{1, 1};
};

void add_value(ConfigEntry& entry, const toml::node& node, Spellings& spellings) {
  if (node.is_table()) {
    entry.line.refuse(
        entry.key +
        ": there are no [sections] or other tables but [[access]] and [[schedule]]. Write each "
        "flag as key = value");
  }
  if (node.is_array()) {
    entry.line.refuse(entry.key + ": a list cannot hold a list");
  }
  entry.values.push_back({node.is_string() ? node.as_string()->get() : spellings.of(node),
                          node.value_exact<std::int64_t>()});
}

/// The tables of a file, by the name between their double brackets.
using TablesByKind = std::map<std::string, std::vector<const toml::table*>>;

/// Reads the keys of one text, which begins at the line `first`.
class TomlReader {
 public:
  TomlReader(std::string_view text, const ConfigLine& first) : spellings_(text), first_(first) {}

  /// `tables` gets those of the kinds that it has.
  std::vector<ConfigEntry> entries_of(const toml::table& table, TablesByKind& tables) {
    // A table is sorted by key, but between `sync-interval` and `no-sync` the later one wins.
    std::map<toml::source_position, std::pair<std::string_view, const toml::node*>> in_order;
    for (const auto& [key, node] : table) {
      if (const auto kind = tables.find(plain_key(key.str()));
          kind != tables.end() && node.is_array_of_tables()) {
        std::ranges::transform(*node.as_array(), std::back_inserter(kind->second),
                               [](const toml::node& each) { return each.as_table(); });
      } else {
        in_order[node.source().begin] = {key.str(), &node};
      }
    }
    std::vector<ConfigEntry> entries;
    entries.reserve(in_order.size());
    for (const auto& [position, pair] : in_order) {
      entries.push_back(entry_of(pair.first, *pair.second));
    }
    return entries;
  }

  ConfigLine line_of(const toml::node& node) const {
    return {first_.path, first_.number + node.source().begin.line - 1};
  }

 private:
  ConfigEntry entry_of(std::string_view key, const toml::node& node) {
    ConfigEntry entry{.line = line_of(node), .key = std::string(key), .is_list = node.is_array()};
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& item : *list) {
        add_value(entry, item, spellings_);
      }
    } else {
      add_value(entry, node, spellings_);
    }
    return entry;
  }

  Spellings spellings_;
  ConfigLine first_;
};

std::vector<ConfigTable> read_tables(std::vector<const toml::table*> tables, TomlReader reader) {
  // Their order counts, also where some are spelled `[[Access]]`.
  std::ranges::sort(tables, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
  std::vector<ConfigTable> read;
  read.reserve(tables.size());
  TablesByKind none;
  for (const toml::table* table : tables) {
    read.push_back({reader.line_of(*table), reader.entries_of(*table, none)});
  }
  return read;
}

/// Throws `toml::parse_error`.
ConfigFile read_toml(std::string_view text, const ConfigLine& first) {
  reject_endless_keys(text);
  const toml::table table = toml::parse(text);
  TablesByKind tables{{"access", {}}, {"schedule", {}}};
  ConfigFile file{TomlReader(text, first).entries_of(table, tables)};
  file.access = read_tables(tables["access"], {text, first});
  file.schedules = read_tables(tables["schedule"], {text, first});
  return file;
}

bool has_table(const std::vector<Statement>& statements, std::string_view kind) {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return plain_key(protocol::trim(statement.text, "[ \t\"'")).starts_with(kind);
  });
}

ConfigEntry read_statement(const Statement& statement) {
  try {
    return read_toml(statement.text, statement.line).entries.at(0);
  } catch (const toml::parse_error& error) {
    std::optional<ConfigEntry> entry = read_legacy_entry(statement);
    if (!entry) {
      statement.line.refuse(fmt::format("{}: {}", error.description(), statement.text));
    }
    return std::move(*entry);
  }
}

}  // namespace

ConfigFile read_config_file(const std::string& path) {
  const std::string text = read_file(path);
  try {
    return read_toml(text, {path});
  } catch (const toml::parse_error& error) {
    const ConfigLine fault{path, error.source().begin.line};
    ConfigFile file{.not_toml = fault.message(
                        fmt::format("accepted, but this is not TOML: {}", error.description()))};
    const std::vector<Statement> statements = split_statements(text, path);
    // Who may do what, and what runs when, is never guessed at.
    for (const std::string_view kind : {"access", "schedule"}) {
      if (has_table(statements, kind)) {
        fault.refuse(fmt::format("a file with [[{}]] must be TOML: {}", kind, error.description()));
      }
    }
    std::ranges::transform(statements, std::back_inserter(file.entries), read_statement);
    return file;
  }
}

}  // namespace haricot::server
