// The first line of a reply.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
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

/// A status word, up to two numbers or one word, and CRLF. It allocates nothing.
class StatusLine {
 public:
  template <class... Arguments>
  explicit StatusLine(Status status, Arguments... arguments) {
    static_assert(sizeof...(Arguments) <= 2);
    add(status_word(status));
    ((add(" "), add(arguments)), ...);
    add("\r\n");
  }

  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  void add(std::string_view word) { size_ += word.copy(&bytes_[size_], word.size()); }

  void add(std::unsigned_integral auto number) {
    const char* end = std::to_chars(&bytes_[size_], bytes_.end(), number).ptr;
    size_ = static_cast<std::size_t>(end - bytes_.data());
  }

  std::array<char, max_tube_name + 32> bytes_;
  std::size_t size_ = 0;
};

}  // namespace haricot::protocol
