// The first line of a reply.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>

#include "protocol/words.hpp"

namespace haricot::protocol {

enum class Status : std::uint8_t {
  accepted,
  accepting,
  bad_format,
  buried,
  closed,
  configured,
  deadline_soon,
  deleted,
  draining,
  edited,
  ended,
  exists,
  expected_crlf,
  flushed,
  forbidden,
  found,
  inserted,
  internal_error,
  job_too_big,
  kicked,
  marked,
  moved,
  no_successor,
  not_clustered,
  not_found,
  not_ignored,
  ok,
  out_of_memory,
  paused,
  refused,
  released,
  replaced,
  reported,
  reserved,
  restored,
  resumed,
  retrying,
  returned,
  started,
  stepped_down,
  timed_out,
  touched,
  unknown_command,
  unknown_mark,
  updated,
  using_tube,
  watching,
};

std::string_view status_word(Status status);

/// The most that `write_status_line` needs.
inline constexpr std::size_t room_for_status_line = max_tube_name + 32;

// Each of these writes at `out`, and returns the end of what it has written.

/// It may scribble on up to 16 bytes.
char* write_word(char* out, Status status);
inline char* write_word(char* out, std::string_view word) {
  return out + word.copy(out, word.size());
}
char* write_word(char* out, std::unsigned_integral auto number) {
  return std::to_chars(out, out + std::numeric_limits<std::uint64_t>::digits10 + 1, number).ptr;
}
inline char* write_line_end(char* out) {
  return write_word(out, "\r\n");
}

/// A status word, up to two numbers or one word, and CRLF.
template <class... Arguments>
char* write_status_line(char* out, Status status, Arguments... arguments) {
  static_assert(sizeof...(Arguments) <= 2);
  out = write_word(out, status);
  ((*out = ' ', out = write_word(out + 1, arguments)), ...);
  return write_line_end(out);
}

/// The same as a value. It allocates nothing.
class StatusLine {
 public:
  explicit StatusLine(Status status, auto... arguments) {
    const char* end = write_status_line(bytes_.data(), status, arguments...);
    size_ = static_cast<std::size_t>(end - bytes_.data());
  }

  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, room_for_status_line> bytes_;
  std::size_t size_;
};

}  // namespace haricot::protocol
