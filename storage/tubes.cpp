#include "storage/tubes.hpp"

namespace haricot::storage {

Tubes::Tubes(Dispatcher& dispatcher) : dispatcher_(dispatcher) {
  default_ = lease(default_tube_name).release();
}

Tube* Tubes::find(std::string_view name) const {
  if (recent_ == nullptr || recent_->name != name) {
    const auto found = by_name_.find(name);
    recent_ = found != by_name_.end() ? found->second.get() : nullptr;
  }
  return recent_;
}

Tubes::Lease Tubes::lease(std::string_view name) {
  Tube* tube = find(name);
  if (tube == nullptr) {
    timers_.make_room_for(size() + 1);
    dispatcher_.make_room_for(size() + 1);
    auto fresh = std::make_unique<Tube>();
    fresh->name = name;
    tube = fresh.get();
    by_name_.emplace(tube->name, std::move(fresh));
    order_.add(*tube);
  }
  return {tube, DropIfIdle{this}};
}

void Tubes::drop_if_idle(Tube& tube) {
  if (tube.idle() && &tube != default_) {
    dropped_.keep(tube);
    dispatcher_.withdraw(tube);
    order_.remove(tube);
    recent_ = nullptr;
    by_name_.erase(by_name_.find(tube.name));
  }
}

void Tubes::set(Tube& tube, TubeSettings settings, Pause pause) {
  const auto keeps_history = [](const TubeSettings& each) { return each.history > Seconds(0); };
  configured_ -= tube.settings.empty() ? 0 : 1;
  configured_ += settings.empty() ? 0 : 1;
  with_history_ -= keeps_history(tube.settings) ? 1 : 0;
  with_history_ += keeps_history(settings) ? 1 : 0;
  tube.settings = std::move(settings);
  tube.pause = pause;
  schedule(tube);
  dispatcher_.offer(tube);
}

void Tubes::end_pause(Tube& tube) {
  tube.pause = {};
  schedule(tube);
  dispatcher_.offer(tube);
  drop_if_idle(tube);
}

void Tubes::inherit(const TubeCounts& counts) {
  if (Tube* tube = counts.is_recent ? nullptr : find(counts.name)) {
    tube->totals = counts.totals;
    tube->inherited = counts.earlier;
    order_.remove(*tube);
    order_.add(*tube);
    return;
  }
  Tube gone;
  gone.name = counts.name;
  gone.totals = counts.totals;
  gone.inherited = counts.earlier;
  dropped_.keep(gone);
}

void Tubes::schedule(Tube& tube) {
  const TimePoint delay_end = tube.delayed.empty() ? never : tube.delayed.top().at();
  timers_.set(tube, std::min(delay_end, tube.pause.active() ? tube.pause.until : never));
}

}  // namespace haricot::storage
