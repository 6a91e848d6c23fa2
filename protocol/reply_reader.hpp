// Reads what a server sends: status lines, and the flat YAML of stats and lists. It checks every
// byte, because a wrong address can connect a client to any kind of server.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/reply.hpp"

namespace haricot::protocol {

/// With its CRLF. The longest line is `USING` with a tube name of 200 bytes.
inline constexpr std::size_t max_status_line = 224;

struct ReplyLine {
  Status status = Status::ok;
  /// The id, count or seconds that follow the word, if any do.
  std::optional<std::uint64_t> number;
  /// The size of the block that follows the line, if one does.
  std::optional<std::uint64_t> bytes;
  /// The tube of `USING`, the mark of `MARKED` or the cause of `REFUSED`. It points into the line.
  std::string_view word;
};

/// Takes a line without its CRLF. Nothing if the word is unknown or its arguments do not fit it.
std::optional<ReplyLine> parse_reply_line(std::string_view line);

using YamlMap = std::vector<std::pair<std::string, std::string>>;

/// Values are unquoted. A document fills only the members that its kind has.
struct YamlDocument {
  YamlMap map;
  std::vector<std::string> names;
  std::vector<YamlMap> maps;
};

/// Reads the YAML that `Yaml` writes, and the YAML that beanstalkd writes.
std::optional<YamlDocument> parse_yaml(std::string_view text);

}  // namespace haricot::protocol
