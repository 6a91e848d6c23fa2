#include "storage/tubes.hpp"

namespace haricot::storage {
namespace {

static_assert(sizeof(Tube) <= 640, "the allocator's next size is 768, for every tube");

Ranking ranking_by(const Profile& profile) {
  return profile.settings.weight ? Ranking::by_weight : Ranking::by_age;
}

int histories_in(const TubeSettings& settings) {
  return settings.history > Seconds(0) ? 1 : 0;
}

}  // namespace

Tubes::Tubes(Dispatcher& dispatcher) : dispatcher_(dispatcher) {
  default_ = lease(default_tube_name).release();
}

Tube* Tubes::find(std::string_view name) const {
  if (recent_ == nullptr || recent_->name != name) {
    recent_ = by_name_.find(name);
  }
  return recent_;
}

Tubes::Lease Tubes::lease(std::string_view name) {
  if (Tube* tube = find(name)) {
    return {tube, DropIfIdle{this}};
  }
  timers_.make_room_for(size() + 1);
  dispatcher_.make_room_for(size() + 1, Ranking::by_age);
  auto fresh = std::make_unique<Tube>();
  fresh->name = name;
  Tube& tube = by_name_.add(std::move(fresh));
  order_.add(tube);
  Lease lease(&tube, DropIfIdle{this});
  if (patterns_.size() > 0) {
    const Profile::Shared& profile = patterns_.profile_for(name);
    tube.turn = dropped_.earlier_turn(tube);
    prepare_for(tube, *profile);
    adopt(tube, profile);
  }
  return lease;
}

void Tubes::drop_if_idle(Tube& tube) {
  if (tube.idle() && &tube != default_) {
    dropped_.keep(tube);
    dispatcher_.set_ranking(tube, Ranking::by_age);
    dispatcher_.withdraw(tube);
    order_.remove(tube);
    if (tube.bucket != nullptr) {
      tube.bucket->tube = nullptr;
    }
    with_lanes_ -= tube.lanes ? 1 : 0;
    recent_ = nullptr;
    by_name_.remove(tube);
  }
}

Lanes& Tubes::need_lanes(Tube& tube) {
  if (!tube.lanes) {
    tube.lanes = std::make_unique<Lanes>(tube);
    ++with_lanes_;
  }
  return *tube.lanes;
}

// Settings

TubeChanged Tubes::stored(std::string_view name) const {
  const TubeSettings& none = Profile::plain()->settings;
  if (protocol::is_pattern(name)) {
    const Pattern* pattern = patterns_.find(name);
    return {name, pattern != nullptr ? &pattern->settings : &none};
  }
  const Tube* tube = find(name);
  return {name, tube != nullptr && tube->own_settings ? tube->own_settings.get() : &none,
          tube != nullptr ? tube->pause : Pause()};
}

const Profile& Tubes::profile_for(std::string_view name) const {
  const Tube* tube = find(name);
  return tube != nullptr ? *tube->profile : *patterns_.profile_for(name);
}

Tubes::Update Tubes::prepare(const TubeChanged& change) {
  const TubeSettings& settings = *change.settings;
  Update update{.pause = change.pause,
                .histories = histories_in(settings) - histories_in(*stored(change.name).settings)};
  const auto add = [&](Tube& tube, const TubeSettings& own, const Profile::Shared& inherited) {
    prepare_for(tube, *update.profiles.emplace_back(&tube, profiles_.of(own, inherited)).second);
  };
  if (!protocol::is_pattern(change.name)) {
    update.tube = lease(change.name);
    update.settings = settings.empty() ? nullptr : std::make_unique<TubeSettings>(settings);
    add(*update.tube, settings, patterns_.profile_for(change.name));
    return update;
  }
  const Patterns::Revision& patterns =
      update.patterns.emplace(patterns_.revise(change.name, settings));
  for (auto tube = by_name_.lower_bound(protocol::stem_of(change.name));
       tube != by_name_.end() && protocol::matches(change.name, tube->name); ++tube) {
    add(*tube, tube->own_settings ? *tube->own_settings : Profile::plain()->settings,
        patterns.profile_for(tube->name));
  }
  return update;
}

void Tubes::apply(Update update) {
  with_history_ += static_cast<std::size_t>(update.histories);
  if (update.patterns) {
    patterns_.apply(*update.patterns);
    rates_.configure_absent(update.patterns->name, patterns_);
  } else {
    Tube& tube = *update.tube;
    configured_ -= tube.own_settings ? 1 : 0;
    configured_ += update.settings ? 1 : 0;
    tube.own_settings = std::move(update.settings);
    tube.pause = update.pause;
  }
  for (auto& [tube, profile] : update.profiles) {
    adopt(*tube, std::move(profile));
  }
}

void Tubes::prepare_for(Tube& tube, const Profile& profile) {
  dispatcher_.make_room_for(size(), ranking_by(profile));
  if (profile.settings.ordered == true || profile.settings.lane_max_reserved) {
    need_lanes(tube);
  }
  if (profile.settings.keep_failed && !tube.discard) {
    discards_.make_room_for(size());
    tube.discard = std::make_unique<DiscardTimer>(DiscardTimer{&tube});
  }
}

void Tubes::adopt(Tube& tube, Profile::Shared profile) {
  tube.profile = std::move(profile);
  if (tube.lanes) {
    tube.lanes->configure();
  }
  schedule(tube);
  schedule_discard(tube);
  rates_.configure(tube);
  tube.turn.weigh(tube.settings().weight.value_or(tube.turn.weight));
  dispatcher_.set_ranking(tube, ranking_by(*tube.profile));
  dispatcher_.rank_again(tube);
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
  const TimePoint pause_end = tube.pause.active() ? tube.pause.until : never;
  timers_.set(tube, std::min(tube.next_delay_end(), pause_end));
}

}  // namespace haricot::storage
