// Loads time zones by name. cctz would open any path, gives some names a meaning of its own, and
// remembers every name that it is asked for. So it is given only files of the zone database.
#pragma once

#include <cctz/time_zone.h>

#include <string>
#include <string_view>

namespace haricot::server::calendar {

struct Zone {
  std::string name;
  cctz::time_zone rules;
};

/// In any letter case. Null if there is no such zone; otherwise it lasts as long as the process.
const Zone* load_zone(std::string_view typed);

}  // namespace haricot::server::calendar
