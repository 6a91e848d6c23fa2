#include "client/command/times.hpp"

#include <array>
#include <ctime>

#include <fmt/format.h>

#include "client/text.hpp"
#include "protocol/options.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t millis;
};

constexpr auto units = std::to_array<Unit>({{"ms", 1},
                                            {"s", 1'000},
                                            {"sec", 1'000},
                                            {"m", 60'000},
                                            {"min", 60'000},
                                            {"h", 3'600'000},
                                            {"d", 86'400'000}});
constexpr Millis longest = std::chrono::seconds(UINT32_MAX);

std::string_view take_while(std::string_view& text, bool (*fits)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, fits));
  text = client::trimmed(text.substr(taken.size()));
  return taken;
}

}  // namespace

std::optional<Millis> parse_duration(std::string_view typed) {
  const std::string lower = client::lowered(client::trimmed(typed));
  if (const auto seconds = protocol::parse_seconds(lower)) {
    return seconds;
  }
  std::string_view rest = lower;
  Millis total{0};
  do {
    const auto thousandths = protocol::parse_seconds(
        take_while(rest, [](char c) { return protocol::is_digit(c) || c == '.'; }));
    const auto* unit = std::ranges::find(units, take_while(rest, protocol::is_letter), &Unit::name);
    if (!thousandths || unit == units.end() || *thousandths > longest * 1000 / unit->millis) {
      return std::nullopt;
    }
    total += (*thousandths * unit->millis + Millis(999)) / 1000;
  } while (!rest.empty());
  return total <= longest ? std::optional(total) : std::nullopt;
}

std::string backoff_in_seconds(std::string_view typed) {
  std::string rewritten;
  while (true) {
    const std::size_t end = typed.find_first_of(":,");
    const std::string_view part = client::trimmed(typed.substr(0, end));
    const auto wait = parse_duration(part);
    rewritten += wait ? protocol::format_seconds(*wait) : std::string(part);
    if (end == std::string_view::npos) {
      return rewritten;
    }
    rewritten += typed[end];
    typed.remove_prefix(end + 1);
  }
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
