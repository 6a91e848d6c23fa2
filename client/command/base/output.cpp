#include "client/command/base/output.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "client/command/base/exit.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// Rows are held back to find the widths of the columns. This bounds their memory and their delay.
constexpr std::size_t max_buffered_rows = 1000;

bool progress_is_showing = false;

bool is_capable_terminal(int descriptor) {
  const char* name = std::getenv("TERM");
  return ::isatty(descriptor) == 1 && (name == nullptr || std::string_view(name) != "dumb");
}

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_capable_terminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0');
}

void erase_progress() {
  if (std::exchange(progress_is_showing, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

void check_output() {
  if (std::ferror(stdout) == 0) {
    return;
  }
  std::clearerr(stdout);
  if (errno == EPIPE) {
    throw ReaderLeft{};
  }
  or_fail(-1, "write the output");
}

/// In characters, so it is too small where a terminal draws one twice as wide.
std::size_t width_of(std::string_view utf8) {
  const auto starts_character = [](unsigned char byte) { return (byte & 0xc0) != 0x80; };
  return static_cast<std::size_t>(std::ranges::count_if(utf8, starts_character));
}

}  // namespace

bool output_is_terminal() {
  static const bool is_terminal = ::isatty(STDOUT_FILENO) == 1;
  return is_terminal;
}

void print(std::string_view text) {
  if (output_is_terminal()) {
    erase_progress();
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  check_output();
}

void flush_output() {
  std::fflush(stdout);
  check_output();
}

void say(std::string_view message) {
  print_to_stderr(fmt::format("haricot: {}\n", client::printable(message)));
}

void print_to_stderr(std::string_view text) {
  erase_progress();
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string styled(std::string_view text, Style style) {
  constexpr std::array<int, 5> codes = {0, 1, 31, 32, 33};
  static const bool coloured = wants_colour();
  if (!coloured || style == Style::plain) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_size(std::uint64_t bytes) {
  constexpr auto units = std::to_array({"B", "KiB", "MiB", "GiB", "TiB"});
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, units.at(unit));
}

Table::Table(std::vector<Column> columns, bool hide_first)
    : columns_(std::move(columns)), widths_(columns_.size()) {
  for (const Column& column : columns_) {
    is_shown_.push_back(!column.is_optional && !(hide_first && is_shown_.empty()));
  }
}

void Table::add(std::vector<Cell> row) {
  if (!std::exchange(has_rows_, true) && !columns_.back().heading.empty()) {
    std::vector<Cell> headings;
    headings.reserve(columns_.size());
    for (const Column& column : columns_) {
      headings.push_back({std::string(column.heading), Style::bold});
    }
    keep(std::move(headings));
  }
  for (std::size_t i = 0; i < row.size() && !has_printed_; ++i) {
    is_shown_[i] = is_shown_[i] || (columns_[i].is_optional && !row[i].text.empty());
  }
  keep(std::move(row));
  if (rows_.size() >= max_buffered_rows) {
    finish();
  }
}

void Table::keep(std::vector<Cell> row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i].text = row[i].text.empty() ? "-" : client::printable(row[i].text);
    widths_.at(i) = std::max(widths_.at(i), width_of(row[i].text));
  }
  rows_.push_back(std::move(row));
}

std::string Table::line_of(const std::vector<Cell>& row) const {
  std::string line;
  // What a cell leaves of its column is written only if another cell follows.
  std::size_t gap = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (is_shown_[i]) {
      const std::size_t padding = widths_[i] - width_of(row[i].text);
      const std::size_t before = columns_[i].right_aligned ? padding : 0;
      line.append(gap + before, ' ').append(styled(row[i].text, row[i].style));
      gap = padding - before + 2;
    }
  }
  return line + '\n';
}

bool Table::finish() {
  for (const std::vector<Cell>& row : rows_) {
    print(line_of(row));
  }
  has_printed_ = has_rows_;
  rows_.clear();
  return has_rows_;
}

void FigureList::add(const char* label, Table::Cell value) {
  if (!value.text.empty()) {
    table_.add({{label, Style::bold}, std::move(value)});
  }
}

void print_title(std::string_view title) {
  print(fmt::format("\n{}\n", styled(title, Style::bold)));
}

void print_block(std::string_view title, std::string_view bytes) {
  print_title(fmt::format("{} ({})", title, count_of(bytes.size(), "byte")));
  print(client::printable(bytes, "\n\t"));
  print(bytes.empty() || bytes.ends_with('\n') ? "" : "\n");
}

void print_raw(std::string_view bytes) {
  output_is_terminal() ? print(client::printable(bytes, "\n\t") + '\n') : print(bytes);
}

Progress::~Progress() {
  erase_progress();
}

void Progress::advance(std::uint64_t steps) {
  count_ += steps;
  show(fmt::format_int(count_).c_str());
}

void Progress::show(std::string_view amount) {
  static const bool wanted = is_capable_terminal(STDERR_FILENO);
  if (wanted && client::Clock::now() >= next_) {
    std::fputs(fmt::format("\r{} {}\x1b[K", amount, label_).c_str(), stderr);
    progress_is_showing = true;
    next_ = client::after(redraw_interval);
  }
}

}  // namespace haricot::command
