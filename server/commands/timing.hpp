// When a schedule's times come.
#pragma once

#include "protocol/cron.hpp"
#include "protocol/options.hpp"
#include "storage/schedules.hpp"

namespace haricot::server {

/// It points into the schedule.
class Timing {
 public:
  explicit Timing(std::string_view stored);

  /// Only those of `option::of_timing` count.
  const protocol::Options& options() const { return options_; }
  /// `UTC` also for a period.
  std::string_view zone() const { return options_.tz.empty() ? "UTC" : options_.tz; }

  /// Nothing if this machine lacks the zone.
  std::optional<storage::WallTime> next_after(storage::WallTime time) const;
  /// Whether the other has the same times.
  bool coincides_with(const Timing& other) const;

 private:
  protocol::Options options_;
  std::optional<protocol::Cron> cron_;
};

}  // namespace haricot::server
