// A day of rates and backlogs, for the server and a bounded number of tubes, so that a chart is
// full when its page opens. It has no timer: while nothing happens nothing changes, so the samples
// that are due are taken ahead of the next event.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/tube_set.hpp"
#include "storage/queue.hpp"

namespace haricot::server {

class Trends {
 public:
  /// Each takes up to 28 KiB.
  static constexpr std::size_t max_tubes = 200;

  struct Span {
    storage::Duration step;
    std::size_t samples;
  };
  static constexpr Span hour{storage::Seconds(5), 720};
  static constexpr Span day{std::chrono::minutes(5), 288};

  static constexpr auto figure_names = std::to_array<std::string_view>(
      {"puts", "deletes", "failures", "ready", "delayed", "reserved", "buried"});
  /// So many of those count events during a step. The rest are levels at its end.
  static constexpr std::size_t counters = 3;
  using Sample = std::array<std::uint32_t, figure_names.size()>;

  struct Series {
    /// Oldest first.
    std::vector<Sample> hour;
    std::vector<Sample> day;
    /// The day's next sample, so far.
    Sample gathering{};
    /// The counters as they were at the last sample.
    std::array<std::uint64_t, counters> totals{};
    /// When it last counted an event, or was asked for.
    storage::TimePoint last_use;
  };

  /// All that it has. The server's own series has the empty name.
  struct State {
    storage::TimePoint began = storage::never;
    /// Of the hour's.
    std::int64_t steps_taken = 0;
    std::map<std::string, Series, std::less<>> series;
  };

  /// Until this is called, it takes no samples.
  void begin(storage::TimePoint now);

  void sample_if_due(storage::TimePoint now, const storage::Queue& queue) {
    if (now >= due_) [[unlikely]] {
      sample(now, queue);
    }
  }

  /// A tube that has none gets one, in place of the one that was used longest ago.
  const Series& series_of(const storage::Queue& queue, std::string_view tube);
  /// Of those that have a series. The first few get one, however many other tubes are busy.
  Series sum_over(const storage::Queue& queue, const protocol::TubeSet& tubes);
  /// When the last sample of that span ended.
  storage::TimePoint end_of(const Span& span) const;

  const State& state() const { return state_; }
  /// For a handover. It does nothing unless both processes take samples.
  void inherit(State state);

 private:
  void sample(storage::TimePoint now, const storage::Queue& queue) noexcept;
  void admit_busy_tubes(storage::TimePoint now, const storage::Queue& queue);
  /// False if it would have to drop a series that has been used since that time.
  bool make_room(storage::TimePoint unused_since);

  State state_;
  storage::TimePoint due_ = storage::never;
  /// Where the search for tubes without a series goes on.
  std::string last_seen_;
  /// If so, all that a tube without a series has counted has happened since the last sample.
  bool has_all_tubes_ = true;
};

}  // namespace haricot::server
