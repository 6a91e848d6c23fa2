#include "storage/delivery.hpp"

#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

Hold hold_on_all_lanes(const Tube& tube) {
  if (tube.pause.active()) {
    return Hold::paused;
  }
  if (tube.census.in(JobState::reserved) >= tube.settings().max_reserved.value_or(UINT32_MAX)) {
    return Hold::max_reserved;
  }
  return tube.bucket != nullptr && tube.bucket->is_empty ? Hold::rate : Hold::none;
}

}  // namespace

Job* next_delivery(const Tube& tube) {
  if (tube.census.in(JobState::ready) == 0 || hold_on_all_lanes(tube) != Hold::none) {
    return nullptr;
  }
  return tube.lanes ? tube.lanes->next_delivery() : &tube.ready.top();
}

Rank rank_of(const Tube& tube, const Job& next) {
  if (tube.ranking == Ranking::by_age) [[likely]] {
    return rank_of(next);
  }
  return {next.priority(), static_cast<std::uint32_t>(tube.serial), tube.turn.next};
}

Hold hold_on(const Tube& tube) {
  if (tube.census.in(JobState::ready) == 0 || next_delivery(tube) != nullptr) {
    return Hold::none;
  }
  const Hold hold = hold_on_all_lanes(tube);
  return hold != Hold::none ? hold : tube.lanes->hold_on(tube.lanes->first());
}

std::string_view name_of(Hold hold) {
  constexpr auto names = std::to_array<std::string_view>(
      {"", "paused", "max_reserved", "rate", "lane_max_reserved", "ordered"});
  return names.at(static_cast<std::size_t>(hold));
}

}  // namespace haricot::storage
