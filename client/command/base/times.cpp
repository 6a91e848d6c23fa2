#include "client/command/base/times.hpp"

#include <array>
#include <ctime>

#include <fmt/format.h>

#include "client/text.hpp"
#include "protocol/backoff.hpp"

namespace haricot::command {

std::string backoff_in_seconds(std::string_view typed) {
  const auto backoff = protocol::parse_backoff(typed, protocol::typed_seconds);
  return backoff ? protocol::format_backoff(*backoff) : std::string(client::trimmed(typed));
}

std::string format_duration(std::uint64_t seconds) {
  const auto pair = [](std::uint64_t count, std::uint64_t ratio, char large, char small) {
    return count % ratio == 0
               ? fmt::format("{}{}", count / ratio, large)
               : fmt::format("{}{}{:02}{}", count / ratio, large, count % ratio, small);
  };
  if (seconds >= 86'400) {
    return pair(seconds / 3600, 24, 'd', 'h');
  }
  if (seconds >= 3600) {
    return pair(seconds / 60, 60, 'h', 'm');
  }
  return seconds >= 60 ? pair(seconds, 60, 'm', 's') : fmt::format("{}s", seconds);
}

std::string format_length(std::uint64_t millis) {
  if (millis >= 60'000) {
    return format_duration(millis / 1000);
  }
  return millis >= 1000 ? fmt::format("{}.{}s", millis / 1000, millis % 1000 / 100)
                        : fmt::format("{}ms", millis);
}

std::string format_time(std::uint64_t unix_seconds, const char* format) {
  const auto time = static_cast<std::time_t>(unix_seconds);
  std::tm local{};
  std::array<char, 64> text{};
  if (::localtime_r(&time, &local) == nullptr) {
    return std::to_string(unix_seconds);
  }
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

std::uint64_t unix_now() {
  return static_cast<std::uint64_t>(std::time(nullptr));
}

}  // namespace haricot::command
