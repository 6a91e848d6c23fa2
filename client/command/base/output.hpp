// What people see: results on stdout, and messages and progress on stderr.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/descriptor.hpp"

namespace haricot::command {

/// Thrown when stdout is a pipe whose reader has left, as `head` does.
struct ReaderLeft {};

bool output_is_terminal();

/// Buffered. Both throw if stdout takes no more.
void print(std::string_view text);
void flush_output();

/// One line on stderr, after the program's name, with control characters escaped.
void say(std::string_view message);
/// For a result, when stdout carries something else.
void print_to_stderr(std::string_view text);

enum class Style : std::uint8_t { plain, bold, red, green, yellow };

/// Unchanged unless stdout is a terminal that wants colour.
std::string styled(std::string_view text, Style style);

/// "1 job", "2 failed jobs".
std::string count_of(std::uint64_t count, std::string_view noun);
/// "512 B", "1.5 MiB".
std::string format_size(std::uint64_t bytes);

/// Aligned columns. A long table streams, with the widths of the rows seen so far.
class Table {
 public:
  struct Column {
    std::string_view heading;
    bool right_aligned = false;
    /// It is left out unless one of the first rows has text for it.
    bool is_optional = false;
  };
  struct Cell {
    std::string text;
    Style style = Style::plain;
  };

  /// `hide_first` leaves out the first column, such as the server when there is only one. Rows
  /// still include it.
  explicit Table(std::vector<Column> columns, bool hide_first = false);

  void add(std::vector<Cell> row);
  /// Prints what is left. False if there never was a row, and so nothing was printed.
  bool finish();

 private:
  void keep(std::vector<Cell> row);
  std::string line_of(const std::vector<Cell>& row) const;

  std::vector<Column> columns_;
  std::vector<bool> is_shown_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<Cell>> rows_;
  bool has_rows_ = false;
  bool has_printed_ = false;
};

/// A label and a value on each line, aligned.
class FigureList {
 public:
  /// It leaves out a value that is empty.
  void add(const char* label, Table::Cell value);
  void finish() { table_.finish(); }

 private:
  Table table_{std::vector<Table::Column>(2)};
};

/// A heading, after an empty line.
void print_title(std::string_view title);
/// A heading with the size of these bytes, and then the bytes with their lines kept.
void print_block(std::string_view title, std::string_view bytes);
/// Byte for byte, except to a terminal.
void print_raw(std::string_view bytes);

/// A running count on stderr, if that is a terminal. It is erased when the work ends.
class Progress {
 public:
  explicit Progress(std::string_view label) : label_(label) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::uint64_t steps = 1);
  /// Shows this in place of the count.
  void show(std::string_view amount);

 private:
  /// Work that ends sooner shows no count, so that a quick command does not flicker.
  static constexpr std::chrono::milliseconds first_delay{500};
  /// Often enough to look live, and seldom enough not to slow the work.
  static constexpr std::chrono::milliseconds redraw_interval{100};

  std::string_view label_;
  std::uint64_t count_ = 0;
  client::Deadline next_ = client::after(first_delay);
};

}  // namespace haricot::command
