// The part of `Queue` that changes what is no job: settings, patterns, pauses, drain mode and
// schedules.
#include "storage/named_record.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

bool is_one_too_many(const Tubes& tubes, const TubeChanged& change) {
  const bool is_at_limit = protocol::is_pattern(change.name)
                               ? tubes.patterns().size() >= max_patterns
                               : tubes.configured() >= max_configured_tubes;
  return is_at_limit && !change.settings->empty() && tubes.stored(change.name).settings->empty();
}

}  // namespace

Verdict Queue::configure(std::string_view name, const TubeSettings& settings) {
  const TubeChanged old = tubes().stored(name);
  return settings == *old.settings && !unstored_.contains(name)
             ? Verdict::done
             : store({name, &settings, old.pause});
}

void Queue::impose(std::string_view name, const TubeSettings& settings) {
  if (const TubeChanged old = tubes().stored(name); settings != *old.settings) {
    const TubeChanged change{name, &settings, old.pause};
    unstored_.emplace(name);
    state_.tubes.apply(state_.tubes.prepare(change));
    limit_history(name);
    followers_.tell({change});
  }
}

Verdict Queue::store_imposed(std::size_t steps) {
  Verdict verdict = Verdict::done;
  for (; steps > 0 && verdict == Verdict::done && !unstored_.empty(); --steps) {
    const TubeChanged change = tubes().stored(*unstored_.begin());
    verdict = verdict_of(journal_->admit({change}));
    if (verdict == Verdict::done) {
      record(change, nullptr);
      unstored_.erase(unstored_.begin());
    }
  }
  return verdict;
}

// A tube that only its pause kept alive goes within `store`, and the name may be its own.
Verdict Queue::pause(std::string_view name, Seconds length) {
  const std::string kept(name);
  const Verdict verdict = store({kept, tubes().stored(kept).settings, Pause::from(now_, length)});
  if (Tube* tube = tubes().find(kept); tube != nullptr && verdict == Verdict::done) {
    ++tube->totals.pauses;
  }
  return verdict;
}

// The name may be the tube's own, and that tube may go with its settings.
Verdict Queue::store(const TubeChanged& change) {
  const Verdict verdict = is_one_too_many(tubes(), change) ? Verdict::over_limit
                                                           : verdict_of(journal_->admit({change}));
  if (verdict == Verdict::done) {
    const std::string name(change.name);
    Tubes::Update update = state_.tubes.prepare(change);
    record(change, nullptr);
    unstored_.erase(name);
    state_.tubes.apply(std::move(update));
    limit_history(name);
    dispatch();
  }
  return verdict;
}

void Queue::limit_history(std::string_view name) {
  const auto& finished = history().tubes();
  for (auto tube = finished.lower_bound(protocol::stem_of(name));
       tube != finished.end() && protocol::matches(name, tube->first); ++tube) {
    history().keep_at_most(tube->first, history_time(tubes().settings_for(tube->first)));
  }
}

void Queue::set_draining(bool draining) {
  if (draining != state_.draining) {
    record(DrainChanged{draining}, nullptr);
    state_.draining = draining;
  }
}

Verdict Queue::suspend(Suspension suspension) {
  if (suspension == state_.suspension) {
    return Verdict::done;
  }
  const SuspensionChanged change{suspension};
  const Verdict verdict = verdict_of(journal_->admit({change}));
  if (verdict == Verdict::done) {
    record(change, nullptr);
    state_.suspension = suspension;
    dispatch();
  }
  return verdict;
}

Verdict Queue::store(const ScheduleChanged& change) {
  if (schedules().all().size() >= max_schedules && !change.timing.empty() &&
      schedules().find(change.name) == nullptr) {
    return Verdict::over_limit;
  }
  const Verdict verdict = verdict_of(journal_->admit({change}));
  if (verdict == Verdict::done) {
    Schedules::All prepared = state_.schedules.prepare(change);
    record(change, nullptr);
    state_.schedules.apply(std::move(prepared));
  }
  return verdict;
}

void Queue::advance_schedule(const ScheduleAdvanced& change) {
  record(change, nullptr);
  state_.schedules.apply(change);
}

Change Queue::stored(std::string_view full_name) const {
  if (full_name.starts_with(NamedRecord::of_group)) {
    return groups().stored(full_name.substr(NamedRecord::of_group.size()));
  }
  if (full_name.starts_with(NamedRecord::of_schedule)) {
    return schedules().find(full_name.substr(NamedRecord::of_schedule.size()))->stored();
  }
  return full_name == NamedRecord::suspension ? Change(SuspensionChanged{suspension()})
                                              : tubes().stored(full_name);
}

}  // namespace haricot::storage
