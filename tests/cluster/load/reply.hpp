// Takes replies off the bytes that a client has received.
#pragma once

#include <stdexcept>

#include "protocol/reply_reader.hpp"

namespace haricot::test {

/// Its views point into the bytes.
struct Reply {
  protocol::ReplyLine line;
  std::string_view block;
  /// Of all of it.
  std::size_t size = 0;
};

/// Nothing if the first is not whole yet. Throws if it is no reply.
inline std::optional<Reply> read_reply(std::string_view bytes) {
  const std::size_t end = bytes.find("\r\n");
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  const auto line = protocol::parse_reply_line(bytes.substr(0, end));
  if (!line) {
    throw std::runtime_error("this is no reply: " + std::string(bytes.substr(0, end)));
  }
  const std::size_t size = end + 2 + (line->bytes ? *line->bytes + 2 : 0);
  if (bytes.size() < size) {
    return std::nullopt;
  }
  if (bytes.substr(size - 2, 2) != "\r\n") {
    throw std::runtime_error("no line end follows the block of " + std::string(bytes, 0, end));
  }
  return Reply{*line, bytes.substr(end + 2, line->bytes.value_or(0)), size};
}

/// As it is written, with its quotes if it has any.
inline std::optional<std::string_view> yaml_value(std::string_view yaml, std::string_view key) {
  const std::size_t line = yaml.find("\n" + std::string(key) + ": ");
  if (line == std::string_view::npos) {
    return std::nullopt;
  }
  yaml.remove_prefix(line + key.size() + 3);
  return yaml.substr(0, yaml.find('\n'));
}

}  // namespace haricot::test
