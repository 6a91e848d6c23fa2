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
      phase_ = Phase::history;
    }
  }
  return phase_ == Phase::history && (!gives_history_ || run_history(queue, steps + 1, sink));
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
