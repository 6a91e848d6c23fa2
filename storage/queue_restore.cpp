// The part of `Queue` that takes in another queue's changes while it is live, for a restore.
#include "storage/attempts.hpp"
#include "storage/overloaded.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

/// The worker that holds a job in a backup is no client of this queue.
JobStatus without_holder(JobStatus status, TimePoint created, TimePoint now) {
  status.holder = {};
  return status.state == JobState::reserved ? attempts::after_take_over(status, created, now)
                                            : status;
}

}  // namespace

Verdict Queue::adopt(const Change& change) {
  invariant(suspension().restoring(), "changes are adopted outside a restore");
  // What brings new data asks for its room below, so that a full disk refuses it.
  const bool is_new_status = std::holds_alternative<JobChanged>(change) ||
                             std::holds_alternative<JobReserved>(change) ||
                             std::holds_alternative<JobMoved>(change);
  if (!has_room(is_new_status ? Step::other : Step::removal)) {
    return Verdict::later;
  }
  Job* job = find_job(subject_of(change));
  if (const auto* added = std::get_if<JobAdded>(&change)) {
    return adopt_job(added->job, job);
  }
  if (const Verdict verdict = adopt_aside(change); verdict != Verdict::done) {
    return verdict;
  }
  if (job != nullptr) {
    return adopt_change_to(*job, change);
  }
  if (const IdsIssued issued{highest_id_in(change)}; issued.highest > highest_id()) {
    record(issued, nullptr);
    state_.jobs.note_id(issued.highest);
  }
  return Verdict::done;
}

Verdict Queue::adopt_aside(const Change& change) {
  const auto if_admitted = [&](auto make) {
    const Verdict verdict = verdict_of(journal_->admit({change}));
    if (verdict == Verdict::done) {
      make();
    }
    return verdict;
  };
  const Overloaded take{
      [&](const TubeChanged& tube) { return store(tube); },
      [&](const ScheduleChanged& schedule) { return store(schedule); },
      [&](const ScheduleAdvanced& advance) {
        advance_schedule(advance);
        return Verdict::done;
      },
      [&](const KeyKept& kept) { return if_admitted([&] { keep(kept); }); },
      [&](const KeyFreed& freed) { return if_admitted([&] { free_key(freed.id); }); },
      [&](const GroupChanged& group) {
        return if_admitted(
            [&] { set_done(*state_.jobs.groups().lease(group.name, group.scope), group.done); });
      },
      [](const auto& /*other*/) { return Verdict::done; },
  };
  return std::visit(take, change);
}

Verdict Queue::adopt_job(JobImage image, Job* replaced) {
  if (replaced != nullptr) {
    flush(*replaced);
  }
  image.status = without_holder(image.status, image.created, now_);
  const Tubes::Lease tube = state_.tubes.lease(image.tube);
  Journal::Entry entry{JobAdded{image}};
  return add(entry, *tube);
}

// No job is reserved here, so a touch means nothing. Delays end by this queue's own timers.
Verdict Queue::adopt_change_to(Job& job, const Change& change) {
  const auto set_status = [&](const JobStatus& given) {
    if (job.body_is_lost()) {
      return Verdict::done;
    }
    const JobStatus status = without_holder(given, job.created(), now_);
    state_.jobs.prepare_for_status(job, status);
    record(JobChanged{job.id(), status}, &job);
    state_.move(job, status, nullptr);
    return Verdict::done;
  };
  const Overloaded take{
      [&](const JobReserved& reserved) { return set_status(reserved.applied_to(job.status())); },
      [&](const JobChanged& changed) { return set_status(changed.status); },
      [&](const ErrorChanged& changed) { return adopt_error(job, changed); },
      [&](const AttemptsChanged& changed) { return adopt_attempts(job, changed); },
      [&](const JobMoved& moved) {
        return moved.tube == job.tube().name
                   ? Verdict::done
                   : move(job, *state_.tubes.lease(moved.tube), job.status());
      },
      [&](const JobRemoved& /*removed*/) {
        flush(job);
        return Verdict::done;
      },
      [](const auto& /*other*/) { return Verdict::done; },
  };
  return std::visit(take, change);
}

Verdict Queue::adopt_error(Job& job, const ErrorChanged& change) {
  const Verdict verdict = verdict_of(admit_error(job, change.error));
  if (verdict == Verdict::done) {
    std::string text(change.error);
    state_.jobs.prepare_for_texts(job);
    record(change, &job);
    state_.jobs.set_error(job, std::move(text));
  }
  return verdict;
}

Verdict Queue::adopt_attempts(Job& job, const AttemptsChanged& changed) {
  if (const Journal::Entry entry{changed, &job}; journal_->can_spare_room({&entry, 1})) {
    state_.jobs.prepare_for_texts(job);
    change(job, {.attempts = std::string(changed.attempts)}, nullptr);
  }
  return Verdict::done;
}

}  // namespace haricot::storage
