#include "storage/schedules.hpp"

namespace haricot::storage {
namespace {

std::uint64_t footprint_of(const Schedule& schedule) {
  constexpr std::size_t node_and_record = 256;
  std::uint64_t size = allocated_size(sizeof(Schedule)) + node_and_record;
  for (const std::string* text :
       {&schedule.name, &schedule.tube, &schedule.timing, &schedule.options, &schedule.body}) {
    size += allocated_size(text->size());
  }
  return size;
}

}  // namespace

Schedule Schedule::of(const ScheduleChanged& change) {
  return {std::string(change.name),    std::string(change.tube), std::string(change.timing),
          std::string(change.options), std::string(change.body), change.progress};
}

Schedules::All Schedules::prepare(const ScheduleChanged& change) {
  timers_.make_room_for(by_name_.size() + 1);
  All prepared;
  prepared.emplace(change.name, Schedule::of(change));
  return prepared;
}

void Schedules::apply(All prepared) {
  Schedule& fresh = prepared.begin()->second;
  if (const auto old = by_name_.find(fresh.name); old != by_name_.end()) {
    footprint_ -= footprint_of(old->second);
    timers_.set(old->second, never);
    by_name_.erase(old);
  }
  if (!fresh.timing.empty()) {
    by_name_.merge(prepared);
    footprint_ += footprint_of(fresh);
    set_timer(fresh);
  }
}

void Schedules::apply(const ScheduleAdvanced& change) {
  if (const auto found = by_name_.find(change.name); found != by_name_.end()) {
    found->second.progress = change.progress;
    set_timer(found->second);
  }
}

void Schedules::clear() {
  for (auto& entry : by_name_) {
    timers_.set(entry.second, never);
  }
  by_name_.clear();
  footprint_ = 0;
}

const Schedule* Schedules::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &found->second : nullptr;
}

void Schedules::set_timer(Schedule& schedule) {
  const ScheduleProgress& progress = schedule.progress;
  timers_.set(schedule, progress.is_paused ? never : TimePoint(progress.next.time_since_epoch()));
}

}  // namespace haricot::storage
