// Keeps the counters of tubes that have vanished, for the metrics and the HTTP API. Some workers
// watch a tube only for the length of one poll, so an empty one comes and goes all the time.
//
// A tube itself always counts from 0, as the text protocol promises. Making one costs nothing here,
// and dropping one costs a look-up by name.
#pragma once

#include <functional>

#include "storage/tube_counts.hpp"
#include "storage/tube_table.hpp"

namespace haricot::storage {

class Tubes;

/// Each takes under 1 KiB here, but also a dozen series in every scrape of the metrics.
inline constexpr std::size_t max_recent_tubes = 1000;

class RecentTubes {
 public:
  explicit RecentTubes(const Tubes& live) : live_(live) {}

  /// For a tube that is about to be dropped. If there are too many, the one that was dropped
  /// longest ago is forgotten.
  void keep(const Tube& tube) noexcept;

  /// What tubes of this name had counted before this one was made.
  TubeTotals earlier_totals(const Tube& tube) const;
  /// So that a tube cannot get ahead of others by vanishing between its jobs.
  Turn earlier_turn(const Tube& tube) const;
  /// All that it keeps. The one that was dropped longest ago comes first.
  std::vector<TubeCounts> counts() const;

  // These see the tubes that exist, and an empty stand-in for each other one that is kept.

  static bool is_stand_in(const Tube& tube) { return !tube.order_hook.is_linked(); }
  const Tube* find(std::string_view name) const;
  /// As `Tubes::visit_after`.
  bool visit_after(std::string& last_seen, const std::function<bool(const Tube&)>& visit) const;

 private:
  /// It has nothing but a name and a turn. Its own `totals` stay 0, as for a tube that is made
  /// again.
  struct StandIn : Tube {
    TubeTotals earlier;
    ListHook age_hook;
  };

  void add(const Tube& tube);
  void forget_oldest();

  const Tubes& live_;
  TubeTable<StandIn> by_name_;
  /// The one that was dropped longest ago comes first.
  List<StandIn, &StandIn::age_hook> by_age_;
};

}  // namespace haricot::storage
