#include "server/process/log_format.hpp"

#include <boost/locale/utf.hpp>
#include <spdlog/pattern_formatter.h>

#include "protocol/words.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

/// The journal reads a line's priority from a leading `<N>`.
class SyslogPriority final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    constexpr std::string_view by_level = "776432";
    line.push_back(by_level.at(static_cast<std::size_t>(message.level)));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<SyslogPriority>();
  }
};

/// JSON demands it only below the space. The other control characters could steer a terminal, and
/// some readers end a line at U+2028 and U+2029.
bool needs_escape(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

/// The message as the inside of a JSON string, with U+FFFD for each byte that is not UTF-8.
class JsonMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    namespace utf = boost::locale::utf;
    const char* const end = message.payload.data() + message.payload.size();
    for (const char* next = message.payload.data(); next != end;) {
      const char* const first = next;
      const utf::code_point code = utf::utf_traits<char>::decode(next, end);
      if (code == utf::illegal || code == utf::incomplete) {
        line.append(std::string_view("\\ufffd"));
        next = first + 1;
      } else if (needs_escape(code)) {
        fmt::format_to(std::back_inserter(line), "\\u{:04x}", code);
      } else {
        line.append(std::string_view(code == '"' || code == '\\' ? "\\" : ""));
        line.append(first, next);
      }
    }
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JsonMessage>();
  }
};

std::string log_pattern(LogFormat format) {
  const bool to_journal = systemd::logs_to_journal();
  if (format == LogFormat::text) {
    return to_journal ? "<%*>%v" : "%Y-%m-%d %H:%M:%S.%e %l: %v";
  }
  const std::string object = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%j"})";
  return to_journal ? "<%*>" + object : object;
}

}  // namespace

std::optional<LogFormat> parse_log_format(std::string_view name) {
  name = protocol::trim(name, protocol::white_space);
  if (protocol::is_word(name, "json")) {
    return LogFormat::json;
  }
  return protocol::is_word(name, "text") ? std::optional(LogFormat::text) : std::nullopt;
}

std::unique_ptr<spdlog::formatter> make_log_formatter(LogFormat format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(
      format == LogFormat::json ? spdlog::pattern_time_type::utc
                                : spdlog::pattern_time_type::local);
  formatter->add_flag<SyslogPriority>('*').add_flag<JsonMessage>('j');
  formatter->set_pattern(log_pattern(format));
  return formatter;
}

}  // namespace haricot::server
