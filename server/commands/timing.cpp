#include "server/commands/timing.hpp"

#include "server/calendar/calendar.hpp"

namespace haricot::server {

Timing::Timing(std::string_view stored)
    : options_(protocol::parse_options(stored, protocol::option::of_timing).options) {
  if (options_.cron.empty()) {
    return;
  }
  auto parsed = protocol::parse_cron(options_.cron);
  if (auto* cron = std::get_if<protocol::Cron>(&parsed)) {
    cron_ = std::move(*cron);
  }
}

std::optional<storage::WallTime> Timing::next_after(storage::WallTime time) const {
  std::optional<storage::WallTime> next;
  if (const storage::Millis period = options_.every; period > storage::Millis(0)) {
    next = storage::WallTime((time.time_since_epoch() / period + 1) * period);
  } else if (cron_) {
    next = calendar::next_time(*cron_, zone(), time);
  }
  return next ? std::optional(std::min(*next, storage::last_date)) : std::nullopt;
}

bool Timing::coincides_with(const Timing& other) const {
  return options_.every == other.options_.every && cron_ == other.cron_ && zone() == other.zone();
}

}  // namespace haricot::server
