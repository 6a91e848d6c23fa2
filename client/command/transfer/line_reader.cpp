#include "client/command/transfer/line_reader.hpp"

#include <utility>

#include <fmt/format.h>

#include "client/command/base/exit.hpp"
#include "client/command/base/input.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {

std::optional<std::string_view> LineReader::next() {
  while (std::optional<std::string_view> line = take_line()) {
    // Not only on the first line, since files get joined with cat.
    line = protocol::without_byte_order_mark(*line);
    while (line->ends_with('\r')) {
      line->remove_suffix(1);
    }
    check(*line);
    if (!client::trimmed(*line).empty()) {
      return line;
    }
  }
  return std::nullopt;
}

/// Stops reading once a line is over the limit, and returns that much of it for `check` to refuse.
std::optional<std::string_view> LineReader::take_line() {
  ++number_;
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos && !ended_ &&
         buffer_.size() - start_ <= max_line_ + protocol::byte_order_mark.size() + 1) {
    before_read_();
    buffer_.erase(0, std::exchange(start_, 0));
    const std::size_t searched = buffer_.size();
    ended_ = !read_more(buffer_);
    end = buffer_.find('\n', searched);
  }
  if (start_ == buffer_.size()) {
    return std::nullopt;
  }
  const std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
  start_ = std::min(start_ + line.size() + 1, buffer_.size());
  return line;
}

void LineReader::check(std::string_view line) const {
  if (number_ == 1 && (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))) {
    throw Failure(Exit::usage, "the input is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
  }
  if (number_ == 1 && start_ == buffer_.size() && !buffer_.ends_with('\n') &&
      line.find('\r') != std::string_view::npos) {
    throw Failure(Exit::usage, R"(the lines end in CR alone; convert them with `tr '\r' '\n'`)");
  }
  if (line.size() > max_line_) {
    throw Failure(Exit::failure, fmt::format("it is longer than the limit of {} bytes", max_line_));
  }
}

}  // namespace haricot::command
