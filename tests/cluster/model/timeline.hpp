// Virtual time: all that happens in a simulation is an event here, run in the order of its time.
#pragma once

#include <functional>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "tests/cluster/time.hpp"

namespace haricot::test {

class Timeline {
 public:
  using Event = std::function<void()>;

  explicit Timeline(std::uint64_t seed) : dice(seed) {}

  Time now() const { return now_; }

  /// Events of one moment run in the order in which they were added.
  void at(Time time, Event event) { events_.emplace(std::max(time, now_), std::move(event)); }
  void after(Time wait, Event event) { at(now_ + wait, std::move(event)); }
  void after(Time least, Time most, Event event) {
    after(between(dice, least, most), std::move(event));
  }

  /// False if `limit` has passed first.
  bool run_until(const std::function<bool()>& done, Time limit) {
    const Time end = now_ + limit;
    while (!done()) {
      if (events_.empty() || events_.begin()->first > end) {
        now_ = end;
        return false;
      }
      const auto next = events_.extract(events_.begin());
      now_ = next.key();
      next.mapped()();
    }
    return true;
  }

  /// True one time in `odds`, and never if that is 0.
  bool happens(std::uint64_t odds) { return odds != 0 && dice.one_in(odds); }

  void trace(std::string_view who, std::string_view what) const {
    if (tracing) {
      fmt::print("{:10.6f} {}: {}\n", seconds(now_), who, what);
    }
  }

  Dice dice;
  /// Prints faults and the nodes' log lines as they happen.
  bool tracing = false;

 private:
  Time now_{0};
  std::multimap<Time, Event> events_;
};

}  // namespace haricot::test
