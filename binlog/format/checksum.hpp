// CRC32C, which guards every header and record of the log.
#pragma once

#include <cstdint>
#include <string_view>

namespace haricot::binlog {

/// To go on over more bytes, pass the result so far.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace haricot::binlog
