// The times of a cron expression in a time zone. The zones are the system's, in `$TZDIR` or
// /usr/share/zoneinfo, and each is read once. `UTC` needs no file.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/cron.hpp"

namespace haricot::server::calendar {

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;

/// The proper name of a zone that is typed in any letter case.
std::optional<std::string> find_zone(std::string_view typed);

/// The first time later than `after`. Nothing if the zone cannot be loaded.
///
/// Times that the zone's clock skips give one time, at the end of the gap. A time that the clock
/// repeats comes only in the first pass if it is a `fixed_time`, and otherwise in both.
std::optional<WallTime> next_time(const protocol::Cron& cron, std::string_view zone,
                                  WallTime after);

/// RFC 3339 with the offset, and with milliseconds only if it has any. In UTC if the zone cannot be
/// loaded.
std::string local_text(WallTime time, std::string_view zone);

}  // namespace haricot::server::calendar
