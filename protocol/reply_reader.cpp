#include "protocol/reply_reader.hpp"

#include "protocol/options.hpp"

namespace haricot::protocol {
namespace {

std::optional<Status> find_status(std::string_view word) {
  for (auto i = 0U; i <= static_cast<unsigned>(Status::watching); ++i) {
    if (status_word(static_cast<Status>(i)) == word) {
      return static_cast<Status>(i);
    }
  }
  return std::nullopt;
}

bool take_number(std::string_view& text, std::optional<std::uint64_t>& number) {
  number = parse_number<std::uint64_t>(take_word(text));
  return number.has_value();
}

bool take_arguments(std::string_view& text, ReplyLine& reply) {
  switch (reply.status) {
    case Status::found:
    case Status::reserved:
      return take_number(text, reply.number) && take_number(text, reply.bytes);
    case Status::ok:
      return take_number(text, reply.bytes);
    case Status::exists:
    case Status::flushed:
    case Status::inserted:
    case Status::replaced:
    case Status::restored:
    case Status::retrying:
    case Status::started:
    case Status::watching:
      return take_number(text, reply.number);
    case Status::buried:
    case Status::kicked:
      return text.empty() || take_number(text, reply.number);
    case Status::using_tube:
      reply.word = take_word(text);
      return is_tube_name(reply.word);
    case Status::marked:
      reply.word = take_word(text);
      return is_mark(reply.word);
    case Status::refused:
      reply.word = take_word(text);
      return is_tube_name(reply.word);
    default:
      return true;
  }
}

/// beanstalkd quotes without escaping, so a backslash that starts no escape stands for itself.
std::string unquote(std::string_view value) {
  if (value.size() < 2 || value.front() != '"' || value.back() != '"') {
    return std::string(value);
  }
  value = value.substr(1, value.size() - 2);
  std::string text;
  while (!value.empty()) {
    std::size_t taken = 1;
    auto byte = static_cast<unsigned char>(value.front());
    if (value.starts_with("\\\\") || value.starts_with("\\\"")) {
      byte = static_cast<unsigned char>(value[1]);
      taken = 2;
    } else if (value.starts_with("\\x") && value.size() >= 4) {
      const char* end = std::from_chars(value.data() + 2, value.data() + 4, byte, 16).ptr;
      taken = end == value.data() + 2 ? 1 : static_cast<std::size_t>(end - value.data());
    }
    text += static_cast<char>(byte);
    value.remove_prefix(taken);
  }
  return text;
}

bool add_pair(std::string_view line, YamlMap& map) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) {
    return false;
  }
  const std::string_view value = line.substr(colon + 1);
  map.emplace_back(line.substr(0, colon), unquote(value.substr(value.starts_with(' ') ? 1 : 0)));
  return true;
}

bool add_line(std::string_view line, YamlDocument& document) {
  if (line.starts_with("  ")) {
    return !document.maps.empty() && add_pair(line.substr(2), document.maps.back());
  }
  if (!line.starts_with("- ")) {
    return line.empty() || add_pair(line, document.map);
  }
  line.remove_prefix(2);
  if (is_tube_name(line)) {
    document.names.emplace_back(line);
    return true;
  }
  return add_pair(line, document.maps.emplace_back());
}

}  // namespace

std::optional<ReplyLine> parse_reply_line(std::string_view line) {
  const std::optional<Status> status = find_status(take_word(line));
  if (!status) {
    return std::nullopt;
  }
  ReplyLine reply{.status = *status};
  return take_arguments(line, reply) && line.empty() ? std::optional(reply) : std::nullopt;
}

std::optional<YamlDocument> parse_yaml(std::string_view text) {
  if (take_until(text, '\n') != "---") {
    return std::nullopt;
  }
  YamlDocument document;
  while (!text.empty()) {
    if (!add_line(take_until(text, '\n'), document)) {
      return std::nullopt;
    }
  }
  return document;
}

}  // namespace haricot::protocol
