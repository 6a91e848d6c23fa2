#include "storage/recent_tubes.hpp"

#include "storage/tubes.hpp"

namespace haricot::storage {
namespace {

bool counts_a_job(const TubeTotals& totals) {
  return totals.puts > 0 || totals.deletes > 0 || totals.failures > 0 || totals.expired > 0 ||
         totals.duplicates > 0;
}

}  // namespace

void RecentTubes::keep(const Tube& tube) noexcept {
  if (StandIn* kept = by_name_.find(tube.name)) {
    kept->earlier = kept->earlier + tube.totals;
    kept->turn = tube.turn;
    kept->age_hook.unlink();
    by_age_.push_back(*kept);
  } else if (counts_a_job(tube.totals) || counts_a_job(tube.inherited) || tube.turn.weight != 0) {
    try {
      add(tube);
    } catch (const std::bad_alloc&) {
      // The delete or disconnect that drops the tube matters more than its counters.
      return;
    }
  }
}

void RecentTubes::add(const Tube& tube) {
  auto fresh = std::make_unique<StandIn>();
  fresh->name = tube.name;
  fresh->earlier = tube.inherited + tube.totals;
  fresh->turn = tube.turn;
  by_age_.push_back(by_name_.add(std::move(fresh)));
  if (by_name_.size() > max_recent_tubes) {
    forget_oldest();
  }
}

void RecentTubes::forget_oldest() {
  StandIn& oldest = by_age_.front();
  // A tube that is back in use takes its counts with it, or its counters would fall.
  if (Tube* tube = live_.find(oldest.name)) {
    tube->inherited = oldest.earlier;
  }
  by_name_.remove(oldest);
}

TubeTotals RecentTubes::earlier_totals(const Tube& tube) const {
  const StandIn* kept = by_name_.find(tube.name);
  return kept != nullptr ? kept->earlier : tube.inherited;
}

Turn RecentTubes::earlier_turn(const Tube& tube) const {
  const StandIn* kept = by_name_.find(tube.name);
  return kept != nullptr ? kept->turn : Turn();
}

std::vector<TubeCounts> RecentTubes::counts() const {
  std::vector<TubeCounts> all;
  for (const StandIn& kept : by_age_) {
    all.push_back({.name = kept.name, .totals = kept.earlier, .is_recent = true});
  }
  return all;
}

const Tube* RecentTubes::find(std::string_view name) const {
  const Tube* tube = live_.find(name);
  return tube != nullptr ? tube : by_name_.find(name);
}

bool RecentTubes::visit_after(std::string& last_seen,
                              const std::function<bool(const Tube&)>& visit) const {
  auto kept = by_name_.upper_bound(last_seen);
  const Tube* last = nullptr;
  const auto pass = [&](const Tube& tube) {
    last = &tube;
    return visit(tube);
  };
  bool goes_on = live_.visit_after(last_seen, [&](const Tube& tube) {
    for (; kept != by_name_.end() && kept->name <= tube.name; ++kept) {
      if (kept->name != tube.name && !pass(*kept)) {
        return false;
      }
    }
    return pass(tube);
  });
  for (; goes_on && kept != by_name_.end(); ++kept) {
    goes_on = pass(*kept);
  }
  if (!goes_on) {
    last_seen = last->name;
  }
  return goes_on;
}

}  // namespace haricot::storage
