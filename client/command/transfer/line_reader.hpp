// Reads stdin as the lines of a text file in whichever way it was saved.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace haricot::command {

/// Lines end in LF or CRLF, or with the input. A UTF-8 byte order mark and blank lines are skipped.
class LineReader {
 public:
  /// `before_read` runs each time the lines at hand are used up, as reading may wait for long.
  LineReader(std::size_t max_line, std::function<void()> before_read)
      : max_line_(max_line), before_read_(std::move(before_read)) {}

  /// Valid until the next call. Throws a `Failure` for a line that is too long or is not text.
  std::optional<std::string_view> next();

  /// Of the line that `next` last gave or failed on, from 1.
  std::uint64_t number() const { return number_; }

 private:
  std::optional<std::string_view> take_line();
  void check(std::string_view line) const;

  std::size_t max_line_;
  std::function<void()> before_read_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::uint64_t number_ = 0;
  bool ended_ = false;
};

}  // namespace haricot::command
