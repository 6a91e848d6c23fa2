#include "storage/snapshot.hpp"

namespace haricot::storage {

bool Snapshot::run(const Queue& queue, std::size_t steps, const Sink& sink) {
  if (phase_ == Phase::start) {
    sink(IdsIssued{last_id_});
    sink(DrainChanged{queue.draining()});
    if (queue.suspension().active()) {
      sink(SuspensionChanged{queue.suspension()});
    }
    phase_ = Phase::patterns;
  }
  std::size_t looked_at = 0;
  if (phase_ == Phase::patterns &&
      queue.tubes().patterns().visit_after(last_pattern_, [&](const Pattern& pattern) {
        sink(TubeChanged{pattern.name, &pattern.settings});
        return ++looked_at < steps;
      })) {
    phase_ = Phase::tubes;
  }
  if (phase_ == Phase::tubes) {
    const bool at_end = queue.tubes().visit_after(last_tube_, [&](const Tube& tube) {
      if (!tube.plain()) {
        sink(queue.tubes().stored(tube.name));
      }
      return ++looked_at < steps;
    });
    phase_ = at_end ? Phase::jobs : phase_;
    return false;
  }
  for (; steps > 0 && phase_ == Phase::jobs; --steps) {
    if (const Job* job = next_job(queue)) {
      next_id_ = next(job->id());
      sink(JobAdded{job->image()});
    } else if (extra_passes_ > 0 && last_id_ < queue.highest_id()) {
      --extra_passes_;
      last_id_ = queue.highest_id();
      sink(IdsIssued{last_id_});
    } else {
      phase_ = Phase::keys;
    }
  }
  for (++steps; steps > 0 && phase_ > Phase::jobs && phase_ < Phase::history;) {
    const Phase before = phase_;
    run_after_jobs(queue, sink);
    steps -= phase_ == before ? 1 : 0;
  }
  return phase_ == Phase::history && (!gives_history_ || run_history(queue, steps, sink));
}

// Gives one thing, or goes on to the next phase.
void Snapshot::run_after_jobs(const Queue& queue, const Sink& sink) {
  const auto next_of = [&](const auto& by_name) {
    const auto found = by_name.upper_bound(last_name_);
    last_name_ = found != by_name.end() ? found->first : "";
    return found != by_name.end() ? &found->second : nullptr;
  };
  if (phase_ == Phase::keys) {
    if (const KeptKey* key = queue.kept_keys().find_from(next_key_); key && key->id <= last_id_) {
      next_key_ = next(key->id);
      return sink(key->stored());
    }
    phase_ = Phase::groups;
  } else if (phase_ == Phase::groups) {
    if (const Group* group = next_of(queue.groups().all()); group == nullptr) {
      phase_ = Phase::schedules;
    } else if (group->done > 0) {
      sink(queue.groups().stored(group->name));
    }
  } else if (const Schedule* schedule = next_of(queue.schedules().all())) {
    sink(schedule->stored());
  } else {
    phase_ = Phase::history;
  }
}

bool Snapshot::run_history(const Queue& queue, std::size_t steps, const Sink& sink) {
  for (; steps > 0; --steps) {
    const FinishedJob* job = queue.history().find_from(next_finished_);
    if (job == nullptr || job->id() > last_id_) {
      return true;
    }
    next_finished_ = next(job->id());
    sink(JobArchived{job->image()});
  }
  return false;
}

}  // namespace haricot::storage
