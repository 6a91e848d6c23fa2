#include "storage/sweep.hpp"

namespace haricot::storage {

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
    const Cursor last = state == JobState::buried ? mark_.last_stamp : number(mark_.last_id);
    return !page.next || *page.next >= last;
  }
  return false;
}

bool Sweep::is_due(const Job& job) const {
  if (plan_.action == Action::kick && job.body_is_lost()) {
    return false;
  }
  const bool takes_delayed = std::ranges::count(plan_.states, JobState::delayed) > 0;
  if (!(takes_delayed ? mark_.is_untouched(job) : mark_.has_stayed(job))) {
    return false;
  }
  const TimePoint since = job.state() == JobState::buried ? job.at() : job.created();
  return !plan_.older_than || since + *plan_.older_than <= mark_.time;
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
