// Keeps one kind of warning from flooding the log.
#pragma once

#include <string_view>

#include "storage/time.hpp"

namespace haricot::server {

class Throttle {
 public:
  /// Logs at most one line in ten seconds, which says how many went unlogged.
  void warn(storage::TimePoint now, std::string_view message);

 private:
  storage::TimePoint quiet_until_ = storage::TimePoint::min();
  std::uint64_t unlogged_ = 0;
};

}  // namespace haricot::server
