#include "bench/grid.hpp"

#include <algorithm>

namespace haricot::bench {
namespace {

constexpr std::size_t text_columns = 2;

std::size_t count_characters(const std::string& utf8) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), starts_character));
}

std::string terminal_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - count_characters(row[column]), ' ');
      text += column < text_columns ? row[column] + padding : padding + row[column];
      text += column + 1 < row.size() ? "  " : "\n";
    }
  }
  return text;
}

std::string markdown_table(std::vector<Row> rows) {
  Row rule(rows.front().size(), "--:");
  std::fill_n(rule.begin(), text_columns, "---");
  rows.insert(rows.begin() + 1, rule);
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) {
      text += "| " + cell + " ";
    }
    text += "|\n";
  }
  return text;
}

}  // namespace

std::string format_grid(const std::vector<Row>& rows, Layout layout) {
  return layout == Layout::markdown ? markdown_table(rows) : terminal_table(rows);
}

}  // namespace haricot::bench
