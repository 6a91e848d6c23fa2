// Reads the value of a flag. A bad one throws `CLI::ValidationError`, which says what was expected.
#pragma once

#include "server/config/options.hpp"

namespace haricot::server {

[[noreturn]] void refuse_value(const std::string& flag, const std::string& text,
                               std::string_view expected);

/// Decimal only: CLI11 would read "010" as octal.
std::uint64_t whole_number(const std::string& flag, const std::string& text, std::uint64_t least,
                           std::uint64_t most);
std::uint16_t port_number(const std::string& text);

std::uint64_t size_in_bytes(const std::string& flag, const std::string& text);
/// For a limit, where so little as a few bytes means that the unit was forgotten.
std::uint64_t mebibyte_or_more(const std::string& flag, const std::string& text);
/// Too large a size is cut rather than refused, so that a line written for beanstalkd still starts.
std::uint64_t size_up_to_gibibyte(const std::string& flag, const std::string& text,
                                  Options& options);

std::chrono::milliseconds time_in_millis(const std::string& flag, const std::string& text);
std::chrono::seconds keepalive_time(const std::string& text);
/// Rounded up.
std::chrono::seconds history_time(const std::string& text);

ListenAddress listen_address(const std::string& flag, const std::string& text, Service service);
LogFormat log_format(const std::string& text);
TubeOption tube_option(const std::string& typed);

}  // namespace haricot::server
