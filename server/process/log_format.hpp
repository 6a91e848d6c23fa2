// How a log line looks: text for people, or a JSON object for a collector.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace spdlog {
class formatter;
}

namespace haricot::server {

enum class LogFormat : std::uint8_t { text, json };

std::optional<LogFormat> parse_log_format(std::string_view name);

/// It allocates only for a long line, so it can still say that memory has run out.
std::unique_ptr<spdlog::formatter> make_log_formatter(LogFormat format);

}  // namespace haricot::server
