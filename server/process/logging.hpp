// Sends spdlog's lines to standard error through a spool. A reader that stalls does not stop the
// server: the lines that it does not take in time are dropped and counted.
#pragma once

#include <cstdint>

#include "server/process/log_format.hpp"

namespace haricot::server {

void set_up_logging(LogFormat format);

/// Before an exit. It waits for the last lines, as long as standard error takes them.
void finish_logging();

std::uint64_t dropped_log_lines();

}  // namespace haricot::server
