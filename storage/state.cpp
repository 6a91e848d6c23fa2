#include "storage/state.hpp"

#include "storage/attempt_log.hpp"
#include "storage/overloaded.hpp"

namespace haricot::storage {

// A change that does not fit the job's state does nothing. That happens when the changes since a
// snapshot began are applied on top of it, and a later one then puts the job right.
Job* State::apply(const Change& change) {
  Job* job = jobs.find(subject_of(change));
  jobs.note_id(highest_id_in(change));
  const auto is_in = [&](JobState state) { return job != nullptr && job->state() == state; };
  visit_inline(Overloaded{
                   [&](const JobAdded& added) { job = &apply_addition(added.job, job); },
                   [&](const JobReserved& reserved) {
                     if (job != nullptr) {
                       apply_status(*job, reserved.applied_to(job->status()));
                     }
                   },
                   [&](const JobTouched& touched) {
                     if (is_in(JobState::reserved)) {
                       touch(*job, touched.until);
                     }
                   },
                   [&](const DelayEnded& /*ended*/) {
                     if (is_in(JobState::delayed) && !job->is_waiting()) {
                       end_delay(*job);
                     }
                   },
                   [&](const JobChanged& changed) {
                     if (job != nullptr) {
                       apply_status(*job, changed.status);
                     }
                   },
                   [&](const ErrorChanged& changed) {
                     if (job != nullptr) {
                       jobs.prepare_for_texts(*job);
                       jobs.set_error(*job, std::string(changed.error));
                     }
                   },
                   [&](const AttemptsChanged& changed) {
                     if (job != nullptr) {
                       jobs.prepare_for_texts(*job);
                       jobs.set_attempts(*job, std::string(changed.attempts));
                     }
                   },
                   [&](const JobMoved& moved) {
                     if (job != nullptr) {
                       apply_move(*job, moved.tube);
                     }
                   },
                   [&](const JobRemoved& removed) {
                     if (job != nullptr) {
                       apply_removal(*std::exchange(job, nullptr), removed);
                     }
                   },
                   [&](const KeyFreed& freed) { free_key(freed.id, job); },
                   [&](const auto& /*other*/) {
                     apply_other(change);
                     job = nullptr;
                   },
               },
               change);
  return job;
}

[[gnu::noinline]] void State::apply_other(const Change& change) {
  const Overloaded apply{
      [&](const JobArchived& archived) {
        history.add(archived.finished);
        trim_history();
      },
      [&](const HistoryCleared& /*cleared*/) { history.shrink_to(0); },
      [&](const TubeChanged& tube) {
        tubes.apply(tubes.prepare(tube));
        if (tube.settings->history == Seconds(0)) {
          history.remove_all_of(tube.name);
        }
      },
      [&](const KeyKept& kept) { kept_keys.add(kept_keys.prepare(kept)); },
      [&](const GroupChanged& group) {
        jobs.groups().set_done(*jobs.groups().lease(group.name, group.scope), group.done);
      },
      [&](const ScheduleChanged& schedule) { schedules.apply(schedules.prepare(schedule)); },
      [&](const ScheduleAdvanced& advance) { schedules.apply(advance); },
      [&](const DrainChanged& drain) { draining = drain.draining; },
      [&](const SuspensionChanged& changed) { suspension = changed.suspension; },
      [](const auto& /*ids, which `apply` has noted*/) {},
  };
  std::visit(apply, change);
}

void State::free_key(JobId id, Job* job) {
  if (job != nullptr) {
    jobs.drop_key(*job);
  }
  if (KeptKey* kept = kept_keys.find(id)) {
    kept_keys.remove(*kept);
  }
}

Job& State::apply_addition(const JobImage& image, Job* replaced) {
  if (replaced != nullptr) {
    remove(*replaced);
  }
  Job& job = add(image, *tubes.lease(image.tube));
  if (!history.empty() || jobs.bodies().is_on()) [[unlikely]] {
    trim_history();
  }
  return job;
}

// A copy that is made of a snapshot's slices may have the job as reserved, from a later moment.
void State::apply_move(Job& job, std::string_view tube) {
  const Tubes::Lease to = tubes.lease(tube);
  stand_in_for(job.status(), *to);
  Jobs::Arrival arrival = jobs.prepare_for_tube(job, *to);
  &job.tube() == to.get() ? jobs.stay(std::move(arrival)) : move_to(job, std::move(arrival));
}

void State::apply_removal(Job& job, const JobRemoved& removed) {
  if (!removed.finish) [[likely]] {
    return remove(job);
  }
  archive(job, *removed.finish, removed.attempt);
  remove(job);
  trim_history();
}

[[gnu::flatten]] FinishedJob& State::archive(const Job& job, const Finish& finish,
                                             std::string_view last_attempt) {
  FinishedImage image{job.image(), finish};
  std::string all_attempts;
  if (image.job.attempts.empty()) {
    image.job.attempts = last_attempt;
  } else if (const std::optional<Attempt> last = attempt_log::last(last_attempt)) {
    image.job.attempts = all_attempts = attempt_log::with(job.attempts(), *last);
  }
  if (finish.outcome == Outcome::failed || finish.outcome == Outcome::retried) {
    image.job.status.failure = Failure::failed;
  } else if (finish.outcome == Outcome::expired) {
    image.job.status.failure = Failure::expired;
  }
  FinishedJob& finished = history.add(image);
  finished.location = job.location();
  return finished;
}

std::uint64_t State::spare_memory() const {
  const BodyCache& bodies = jobs.bodies();
  const std::uint64_t needed = footprint() - history.footprint() - bodies.evictable() +
                               (bodies.is_on() ? bodies.kept_for_bodies() : 0);
  return history.limits().max_memory - std::min(history.limits().max_memory, needed);
}

// A copy has no clock, but the newest job tells it how late it is at least. The history takes at
// most half of the memory, since requests, replies and cached bodies need some too.
[[gnu::flatten]] void State::trim_history() {
  constexpr std::size_t expiries_for_each_addition = 2;
  const History::Limits& limits = history.limits();
  history.expire(history.last_finish(), expiries_for_each_addition);
  history.shrink_to(std::min({limits.max_bytes, limits.max_memory / 2, spare_memory()}));
  if (BodyCache& bodies = jobs.bodies(); bodies.is_on()) {
    bodies.evict_to_limit(footprint() - bodies.evictable());
  }
}

void State::make_room_to_reserve(Client& holder, Tube& tube) {
  Clients::make_room_to_hold(holder);
  tube.reserved.reserve(tube.reserved.size() + 1);
}

Client* State::stand_in_for(const JobStatus& status, Tube& tube) {
  if (status.state != JobState::reserved) {
    return nullptr;
  }
  make_room_to_reserve(clients.absent(), tube);
  clients.note_id(status.holder);
  return &clients.absent();
}

void State::apply_status(Job& job, const JobStatus& status) {
  jobs.prepare_for_status(job, status);
  move(job, status, stand_in_for(status, job.tube()));
}

[[gnu::flatten]] Job& State::add(const JobImage& image, Tube& tube) {
  Client* holder = stand_in_for(image.status, tube);
  Job& job = jobs.add(image, tube);
  if (holder != nullptr) {
    Jobs::set_holder(job, *holder);
  }
  enter(job);
  note_origin(image);
  return job;
}

void State::note_origin(const JobImage& image) {
  if (image.rerun_of != JobId{}) [[unlikely]] {
    history.note_rerun(image.rerun_of, image.id);
  }
  if (image.advance != nullptr) [[unlikely]] {
    schedules.apply(*image.advance);
  }
}

Job& State::replace(Job& job, Jobs::Replacement replacement) {
  leave(job);
  Job& fresh = jobs.replace(job, std::move(replacement));
  enter(fresh);
  return fresh;
}

void State::move_to(Job& job, Jobs::Arrival arrival) {
  Tube& from = job.tube();
  leave(job);
  jobs.move_to(job, std::move(arrival));
  enter(job);
  carry_on(from, job.state());
}

void State::move(Job& job, const JobStatus& status, Client* holder) {
  const bool was_reserved = job.state() == JobState::reserved;
  leave(job);
  jobs.set_status(job, status, holder);
  enter(job);
  if (was_reserved) {
    // A limit on reserved jobs may have held the tube back.
    dispatcher.offer(job.tube());
  }
}

void State::end_delay(Job& job) {
  leave(job);
  jobs.end_delay(job);
  enter(job);
}

void State::touch(Job& job, TimePoint until) {
  Jobs::set_deadline(job, until);
  clients.deadline_changed(*job.holder(), job);
}

[[gnu::flatten]] void State::remove(Job& job) {
  Tube& tube = job.tube();
  const JobState state = job.state();
  leave(job);
  jobs.erase(job);
  carry_on(tube, state);
}

void State::carry_on(Tube& tube, JobState left) {
  if (tube.lanes) [[unlikely]] {
    dispatcher.rank_again(tube);
  } else if (left == JobState::reserved) {
    dispatcher.offer(tube);
  }
  tubes.drop_if_idle(tube);
}

void State::enter(Job& job) {
  Tube& tube = job.tube();
  if (Terms* terms = job.terms()) [[unlikely]] {
    jobs.enter(*terms);
  }
  if (tube.lanes) [[unlikely]] {
    tube.lanes->enter(job);
    dispatcher.rank_again(tube);
  }
  switch (job.state()) {
    case JobState::ready:
      if (!tube.lanes && tube.ready.add(job)) {
        dispatcher.job_became_ready(job);
      }
      break;
    case JobState::delayed:
      tube.delayed.push(job);
      tubes.schedule(tube);
      break;
    case JobState::reserved:
      tube.reserved.push(job);
      clients.hold(*job.holder(), job);
      break;
    case JobState::buried:
      tube.buried.insert(tube.buried.end(), Jobs::details_of(job));
      tubes.schedule_discard(tube);
      break;
  }
}

void State::leave(Job& job) {
  Tube& tube = job.tube();
  if (Terms* terms = job.terms()) [[unlikely]] {
    // The dispatcher may have passed the tube over, because this job had expired.
    dispatcher.offer_again(tube);
    jobs.leave(*terms);
  }
  if (tube.lanes) [[unlikely]] {
    tube.lanes->leave(job);
  }
  switch (job.state()) {
    case JobState::ready:
      if (!tube.lanes) [[likely]] {
        tube.ready.erase(job);
      }
      break;
    case JobState::delayed:
      tube.delayed.erase(job);
      tubes.schedule(tube);
      break;
    case JobState::reserved:
      tube.reserved.erase(job);
      tube.reserved.shrink_toward(tube.reserved.size() + 1);
      clients.let_go(*job.holder(), job);
      break;
    case JobState::buried:
      tube.buried.erase(tube.buried.iterator_to(Jobs::details_of(job)));
      tubes.schedule_discard(tube);
      break;
  }
}

}  // namespace haricot::storage
