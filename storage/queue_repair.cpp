// The part of `Queue` with which an operator mends jobs.
#include "storage/attempts.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {

Verdict Queue::edit(Job& job, std::string_view body, const SharedBody* block) {
  JobImage image = job.image().without_body();
  image.body = body;
  image.shared_body = block;
  return rewrite(job, image);
}

Verdict Queue::rewrite(Job& job, const JobImage& given) {
  if (given.body.size() > job.body_size() &&
      quota_for(job.tube(), 0, given.body.size() - job.body_size()) != Verdict::done) {
    return Verdict::over_max_bytes;
  }
  Journal::Entry entry{JobAdded{given}, &job};
  JobImage& image = std::get<JobAdded>(entry.change).job;
  image.body_is_lost = false;
  const Verdict verdict = verdict_of(journal_->admit(entry));
  if (verdict == Verdict::done) {
    Jobs::Replacement replacement = state_.jobs.prepare_replacement(image, job.home());
    journal_->append({&entry, 1});
    state_.note_origin(image);
    relocate(state_.replace(job, std::move(replacement)), entry.location.value_or(Location()),
             entry.body_address);
  }
  return verdict;
}

// A mark from before must not take the job for one that was seen in this tube.
Verdict Queue::move(Job& job, std::string_view tube) {
  const Tubes::Lease to = state_.tubes.lease(tube);
  if (const Verdict quota = quota_for(*to, 1, job.body_size()); quota != Verdict::done) {
    return quota;
  }
  JobStatus status = attempts::after_move(job, now_);
  status.burial = status.state == JobState::buried ? last_stamp() + 1 : 0;
  const Verdict verdict = move(job, *to, status);
  dispatch();
  return verdict;
}

Verdict Queue::move(Job& job, Tube& tube, const JobStatus& status) {
  std::array<Journal::Entry, 2> batch = {
      {{JobMoved{job.id(), tube.name}, &job}, {JobChanged{job.id(), status}, &job}}};
  const Verdict verdict = verdict_of(journal_->admit(batch.front()));
  if (verdict == Verdict::done) {
    state_.jobs.prepare_for_status(job);
    Jobs::Arrival arrival = state_.jobs.prepare_for_tube(job, tube);
    journal_->append(batch);
    relocate(job, batch.back().location.value_or(job.location()));
    state_.move_to(job, std::move(arrival));
    state_.move(job, status, nullptr);
  }
  return verdict;
}

void Queue::set_priority(Job& job, Priority priority) {
  state_.jobs.prepare_for_status(job);
  JobStatus status = job.status();
  status.priority = priority;
  change(job, {}, &status);
}

void Queue::force_release(Job& job) {
  Client* const awaiter = awaiter_of(job);
  job.holder()->note_loss(true);
  count_end_of_run(job);
  end_attempt(job, attempts::after_return(job, now_), Ending::taken, {});
  wait_again(awaiter);
}

void Queue::force_remove(Job& job) {
  Client* const awaiter = awaiter_of(job);
  ++totals_.deletes;
  ++job.tube().totals.deletes;
  delete_with_extras(job, JobRemoved::Reason::deleted);
  wait_again(awaiter);
}

}  // namespace haricot::storage
