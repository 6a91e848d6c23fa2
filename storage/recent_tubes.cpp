#include "storage/recent_tubes.hpp"

#include "storage/tubes.hpp"

namespace haricot::storage {
namespace {

bool counts_a_job(const TubeTotals& totals) {
  return totals.puts > 0 || totals.deletes > 0 || totals.failures > 0;
}

}  // namespace

void RecentTubes::keep(const Tube& tube) noexcept {
  if (const auto kept = by_name_.find(tube.name); kept != by_name_.end()) {
    kept->second->totals = kept->second->totals + tube.totals;
    kept->second->turn = tube.turn;
    by_age_.splice(by_age_.end(), by_age_, kept->second);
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
  // It joins `by_age_` last, so that a failed allocation leaves no trace.
  std::list<Entry> fresh(1);
  fresh.front().stand_in.name = tube.name;
  fresh.front().totals = tube.inherited + tube.totals;
  fresh.front().turn = tube.turn;
  by_name_.emplace(fresh.front().stand_in.name, fresh.begin());
  by_age_.splice(by_age_.end(), fresh);
  if (by_name_.size() > max_recent_tubes) {
    forget_oldest();
  }
}

void RecentTubes::forget_oldest() {
  const Entry& oldest = by_age_.front();
  // A tube that is back in use takes its counts with it, or its counters would fall.
  if (Tube* tube = live_.find(oldest.stand_in.name)) {
    tube->inherited = oldest.totals;
  }
  by_name_.erase(oldest.stand_in.name);
  by_age_.pop_front();
}

TubeTotals RecentTubes::earlier_totals(const Tube& tube) const {
  const auto kept = by_name_.find(tube.name);
  return kept != by_name_.end() ? kept->second->totals : tube.inherited;
}

Turn RecentTubes::earlier_turn(const Tube& tube) const {
  const auto kept = by_name_.find(tube.name);
  return kept != by_name_.end() ? kept->second->turn : Turn();
}

std::vector<TubeCounts> RecentTubes::counts() const {
  std::vector<TubeCounts> all;
  for (const Entry& entry : by_age_) {
    all.push_back({.name = entry.stand_in.name, .totals = entry.totals, .is_recent = true});
  }
  return all;
}

const Tube* RecentTubes::find(std::string_view name) const {
  if (const Tube* tube = live_.find(name)) {
    return tube;
  }
  const auto kept = by_name_.find(name);
  return kept != by_name_.end() ? &kept->second->stand_in : nullptr;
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
    for (; kept != by_name_.end() && kept->first <= tube.name; ++kept) {
      if (kept->first != tube.name && !pass(kept->second->stand_in)) {
        return false;
      }
    }
    return pass(tube);
  });
  for (; goes_on && kept != by_name_.end(); ++kept) {
    goes_on = pass(kept->second->stand_in);
  }
  if (!goes_on) {
    last_seen = last->name;
  }
  return goes_on;
}

}  // namespace haricot::storage
