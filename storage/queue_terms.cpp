// The part of `Queue` that keeps jobs to their terms: it has them expire, and wait for groups. It
// rests during a restore, when a group may lack members that are yet to come.
#include "storage/attempts.hpp"
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

/// What a client's command does of such work before it leaves the rest to the timers. It is enough
/// that the next command finds the usual case done.
constexpr std::size_t steps_within_a_command = 8;

/// Writing so much of a body to the history counts as a step.
constexpr std::size_t body_bytes_per_step = 2048;

Job* first_waiting_for(const Job& member) {
  return member.group() != nullptr ? member.group()->first_waiting_for(member.id()) : nullptr;
}

bool buries_on_expiry(const Job& job) {
  return job.state() != JobState::buried &&
         job.tube().settings().on_expiry == protocol::OnExpiry::bury;
}

Job& first_job_of(const Timers<DiscardTimer>& discards) {
  return *discards.first().tube->first(JobState::buried);
}

}  // namespace

void Queue::advance_terms(std::size_t steps) {
  if (suspension().restoring()) {
    return;
  }
  const Timers<Terms>& expiries = state_.jobs.expiries();
  for (std::size_t left = steps;
       left > 0 && expiries.next_due() <= now_ && has_room_to_expire(*expiries.first().job);) {
    expire(*expiries.first().job, left);
  }
  clear_passed_over(steps);
  const Timers<KeptKey>& keys = kept_keys().timers();
  for (std::size_t left = steps; left > 0 && keys.next_due() <= now_ && has_room(Step::removal);
       --left) {
    free_key(keys.first().id);
  }
  const Timers<DiscardTimer>& discards = tubes().discards();
  for (std::size_t left = steps;
       left > 0 && discards.next_due() <= now_ && has_room_to_expire(first_job_of(discards));) {
    discard(first_job_of(discards), left);
  }
  tend_groups(steps);
}

TimePoint Queue::next_term() const {
  if (suspension().restoring() || !has_room(Step::removal)) {
    return never;
  }
  if (groups().has_due() && has_room(Step::other)) {
    return now_;
  }
  const Timers<Terms>& expiries = state_.jobs.expiries();
  const Timers<DiscardTimer>& discards = tubes().discards();
  const bool can_expire = expiries.next_due() > now_ || has_room_to_expire(*expiries.first().job);
  const bool can_discard = discards.next_due() > now_ || has_room_to_expire(first_job_of(discards));
  return std::min({kept_keys().timers().next_due(), can_expire ? expiries.next_due() : never,
                   can_discard ? discards.next_due() : never});
}

// Expiry

TimePoint Queue::expiry_for(const Tube& tube, const JobStatus& given) const {
  if (given.has_expiry()) {
    return given.expires != never ? std::min(given.expires, now_ + longest_wait) : TimePoint();
  }
  const Millis ttl = tube.settings().ttl.value_or(Millis(0));
  return ttl > Millis(0) ? now_ + std::min(given.delay + ttl, longest_wait) : TimePoint();
}

bool Queue::has_room_to_expire(const Job& job) const {
  const bool buries = buries_on_expiry(job) || first_waiting_for(job) != nullptr;
  return has_room(buries ? Step::other : Step::removal);
}

std::size_t Queue::steps_to_remove(const Job& job) const {
  const bool is_written = journal_->keeps_body_apart(job) && history_wants_body(job);
  return 1 + (is_written ? job.body_size() / body_bytes_per_step : 0);
}

void Queue::expire(Job& job, std::size_t& steps) {
  if (!bury_waiting_for(job, Failure::expired, steps) || !has_room_to_expire(job)) {
    return;
  }
  steps -= std::min(steps, steps_to_remove(job));
  ++totals_.expired;
  ++job.tube().totals.expired;
  buries_on_expiry(job) ? settle(job, attempts::after_giving_up(job, Failure::expired, now_))
                        : remove(job, JobRemoved::Reason::expired);
}

void Queue::discard(Job& job, std::size_t& steps) {
  if (bury_waiting_for(job, Failure::discarded, steps) && has_room(Step::removal)) {
    steps -= std::min(steps, steps_to_remove(job));
    ++totals_.discarded;
    remove(job, JobRemoved::Reason::discarded);
  }
}

// Workers wait behind these jobs, so they do not queue behind the expiries of other tubes.
void Queue::clear_passed_over(std::size_t steps) {
  for (Tube* tube = nullptr; steps > 0 && (tube = state_.dispatcher.first_passed_over());) {
    if (Job* job = next_delivery(*tube); job == nullptr || !job->is_expired(now_)) {
      --steps;
      state_.dispatcher.offer_again(*tube);
    } else if (has_room_to_expire(*job)) {
      expire(*job, steps);
    } else {
      return;
    }
    dispatch();
  }
}

Reserved Queue::pass_expired_jobs(Client& client) {
  Job* job = state_.dispatcher.best_job(client);
  for (std::size_t steps = steps_within_a_command;
       steps > 0 && job != nullptr && job->is_expired(now_) && has_room_to_expire(*job);) {
    expire(*job, steps);
    dispatch();
    job = state_.dispatcher.best_job(client);
  }
  const bool is_expired = job != nullptr && job->is_expired(now_);
  if (job != nullptr && !(is_expired ? has_room_to_expire(*job) : has_room(Step::reservation))) {
    return {.hold_up = Reserved::HoldUp::room};
  }
  return is_expired ? Reserved{.hold_up = Reserved::HoldUp::expired_jobs} : Reserved{job};
}

// Groups

bool Queue::holds_back(std::string_view name, JobId id) const {
  const Group* group = groups().find(name);
  return group != nullptr && group->has_member_before(id);
}

// `tend_groups` would do it, but may not get its turn before the next member comes.
void Queue::forget_if_empty(std::string_view name) {
  const Group* group = groups().find(name);
  if (group != nullptr && group->members() == 0 && group->done > 0 && has_room(Step::removal)) {
    set_done(*state_.jobs.groups().lease(name, group->scope), 0);
  }
}

JobStatus Queue::after_kick_in_turn(const Job& job) const {
  JobStatus status = attempts::after_kick(job, now_);
  status.is_waiting = job.state() == JobState::buried && job.counters().reserves == 0 &&
                      job.wait_for() != nullptr && job.wait_for()->has_member_before(job.id());
  status.state = status.is_waiting ? JobState::delayed : JobState::ready;
  return status;
}

void Queue::kick_in_turn(Job& job) {
  line_up(job, after_kick_in_turn(job));
  dispatch();
}

bool Queue::bury_waiting_for(const Job& member, Failure cause, std::size_t& steps) {
  Job* job = first_waiting_for(member);
  for (; job != nullptr && steps > 0 && has_room(Step::other); job = first_waiting_for(member)) {
    settle(*job, attempts::after_giving_up(*job, cause, now_));
    --steps;
  }
  return job == nullptr;
}

// A job that has terms has all the memory that any status needs.
void Queue::tend_groups(std::size_t steps) {
  for (; steps > 0 && groups().has_due() && has_room(Step::other); --steps) {
    Group& group = state_.jobs.groups().next_due();
    if (group.members() == 0 && group.done > 0) {
      set_done(group, 0);
    } else {
      Job& job = *group.first_to_start();
      line_up(job, attempts::after_wait(job, now_));
    }
  }
}

void Queue::set_done(Group& group, std::uint64_t done) {
  record(GroupChanged{group.name, done, group.scope}, nullptr);
  state_.jobs.groups().set_done(group, done);
}

// The first count is new data in the journal, so a full disk goes without it.
void Queue::delete_with_extras(Job& job, JobRemoved::Reason reason) {
  const Groups::Lease group(job.group());
  const bool can_count = group && (group->done > 0 || has_room(Step::other));
  keep_key_of(job);
  remove(job, reason);
  if (const bool goes_on = group && group->members() > 0;
      can_count && (goes_on || group->done > 0)) {
    set_done(*group, goes_on ? group->done + 1 : 0);
  }
  if (group && !suspension().restoring()) {
    tend_groups(steps_within_a_command);
    dispatch();
  }
}

}  // namespace haricot::storage
