#include "storage/sweep.hpp"

namespace haricot::storage {

Sweep::Sweep(Plan plan, const Queue& queue)
    : plan_(std::move(plan)),
      began_(queue.now()),
      last_id_(queue.highest_id()),
      last_stamp_(queue.last_stamp()) {}

bool Sweep::run(Queue& queue, std::size_t steps) {
  while (states_done_ < plan_.states.size() && count_ < plan_.limit) {
    if (!run_state(queue, plan_.states[states_done_], steps)) {
      return count_ == plan_.limit;
    }
    ++states_done_;
    cursor_.reset();
  }
  return true;
}

bool Sweep::run_state(Queue& queue, JobState state, std::size_t steps) {
  for (std::size_t step = 0; step < steps && has_work(queue); ++step) {
    const Tube* tube = queue.find_tube(plan_.tube);
    if (tube == nullptr || tube->census.in(state) == 0) {
      return true;
    }
    if (!cursor_ && is_due(*tube->first(state))) {
      act(queue, *tube->first(state));
      continue;
    }
    const JobPage page = list_jobs(queue, *tube, state, cursor_.value_or(0), steps);
    for (Job* job : page.jobs) {
      if (!has_work(queue)) {
        return false;
      }
      cursor_ = state == JobState::buried ? job->stamp() : number(job->id());
      // Acting on an earlier job may have let a waiter take this one.
      if (job->state() == state && is_due(*job)) {
        act(queue, *job);
      }
    }
    cursor_ = page.next;
    return !page.next || *page.next >= (state == JobState::buried ? last_stamp_ : number(last_id_));
  }
  return false;
}

bool Sweep::is_due(const Job& job) const {
  if (job.id() > last_id_ || job.stamp() > last_stamp_) {
    return false;
  }
  // A delay that runs out leaves no stamp, but a time from which the job has been ready.
  const bool was_delayed = job.state() == JobState::ready && job.at() > began_;
  if (was_delayed && plan_.states.size() == 1) {
    return false;
  }
  const TimePoint since = job.state() == JobState::buried ? job.at() : job.created();
  return !plan_.older_than || since + *plan_.older_than <= began_;
}

void Sweep::act(Queue& queue, Job& job) {
  if (plan_.action == Action::kick) {
    queue.kick(job);
  } else {
    queue.flush(job);
  }
  ++count_;
}

}  // namespace haricot::storage
