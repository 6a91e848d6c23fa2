#include "server/config/flag_values.hpp"

#include <netdb.h>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "protocol/sizes.hpp"
#include "protocol/times.hpp"
#include "protocol/words.hpp"

namespace haricot::server {
namespace {

constexpr std::uint64_t gibibyte = 1U << 30;

/// beanstalkd lets white space and a plus sign come before a number.
std::string_view from_first_digit(std::string_view text) {
  text = protocol::trim(text, protocol::white_space);
  return text.substr(text.starts_with('+') ? 1 : 0);
}

/// Lets a tube's options run over several lines, and a blank follow the comma of `steps:10, 30`.
std::string as_one_line(const std::string& text) {
  std::string line;
  for (const char c : text) {
    if (protocol::white_space.find(c) == std::string_view::npos) {
      line += c;
    } else if (!line.ends_with(',')) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace

void refuse_value(const std::string& flag, const std::string& text, std::string_view expected) {
  throw CLI::ValidationError(flag, fmt::format("'{}' is not {}", text, expected));
}

std::uint64_t whole_number(const std::string& flag, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
  const auto number = protocol::parse_number<std::uint64_t>(from_first_digit(text));
  if (!number || *number < least || *number > most) {
    refuse_value(flag, text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

std::uint16_t port_number(const std::string& text) {
  if (const auto number = protocol::parse_number<std::uint16_t>(from_first_digit(text))) {
    return *number;
  }
  const servent* service = ::getservbyname(text.c_str(), "tcp");
  if (service == nullptr) {
    refuse_value("--port", text,
                 "a whole number from 0 to 65535, or a TCP service in /etc/services");
  }
  return ntohs(static_cast<std::uint16_t>(service->s_port));
}

std::uint64_t size_in_bytes(const std::string& flag, const std::string& text) {
  const auto size = protocol::parse_size(from_first_digit(text));
  if (!size) {
    refuse_value(flag, text, "a size: a whole number, with K, M, G or T unless it is in bytes");
  }
  return *size;
}

std::uint64_t mebibyte_or_more(const std::string& flag, const std::string& text) {
  const std::uint64_t size = size_in_bytes(flag, text);
  if (size < 1U << 20) {
    const bool has_unit = std::ranges::any_of(text, protocol::is_letter);
    refuse_value(flag, text, has_unit ? "1M or more" : "1M or more. Give it a unit");
  }
  return size;
}

std::uint64_t size_up_to_gibibyte(const std::string& flag, const std::string& text,
                                  Options& options) {
  const std::uint64_t size = size_in_bytes(flag, text);
  if (size > gibibyte) {
    options.remarks.push_back(fmt::format("{} is cut to its limit of {}", flag, gibibyte));
  }
  return std::min(size, gibibyte);
}

std::chrono::milliseconds time_in_millis(const std::string& flag, const std::string& text) {
  const auto time = protocol::parse_time(from_first_digit(text), protocol::typed_millis);
  if (!time) {
    refuse_value(flag, text, "a time up to 49 days: whole milliseconds, or such as 2s or 1m30s");
  }
  return *time;
}

// The kernel counts it in seconds, and takes little more than nine hours.
std::chrono::seconds keepalive_time(const std::string& text) {
  const auto time = protocol::parse_time(text, protocol::typed_seconds);
  if (!time || *time > std::chrono::hours(9) || time->count() % 1000 != 0) {
    refuse_value("--keepalive", text, "a time in whole seconds from 0 to 9h, such as 30 or 5m");
  }
  return std::chrono::floor<std::chrono::seconds>(*time);
}

std::chrono::seconds history_time(const std::string& text) {
  const auto time = protocol::parse_time(text, protocol::typed_seconds);
  if (!time) {
    refuse_value("--history", text, "a time such as 90, 10m, 2h or 7d, or 0 for none");
  }
  return std::chrono::ceil<std::chrono::seconds>(time.value());
}

ListenAddress listen_address(const std::string& flag, const std::string& text, Service service) {
  const auto address = ListenAddress::parse(text, service);
  if (!address) {
    refuse_value(flag, text, "HOST:PORT, [IPV6]:PORT, tls:HOST:PORT or unix:PATH");
  }
  return *address;
}

LogFormat log_format(const std::string& text) {
  const auto format = parse_log_format(text);
  if (!format) {
    refuse_value("--log-format", text, "text or json");
  }
  return *format;
}

TubeOption tube_option(const std::string& typed) {
  const std::string line = as_one_line(typed);
  std::string_view text = line;
  const std::string_view name = protocol::take_word(text);
  if (!protocol::is_tube_or_pattern(name)) {
    throw CLI::ValidationError(
        "--tube", fmt::format("'{}' is no tube name: use up to 200 letters, digits and -+/;.$_(), "
                              "and a * at the end for a pattern, then the options",
                              name));
  }
  protocol::ParsedOptions parsed = protocol::parse_options(text, protocol::option::of_tube);
  if (!parsed.bad_word.empty()) {
    throw CLI::ValidationError("--tube", fmt::format("bad option '{}' for tube {}: expected {}",
                                                     parsed.bad_word, name, parsed.expected));
  }
  return {std::string(name), std::move(parsed.options.settings), std::string(text)};
}

}  // namespace haricot::server
