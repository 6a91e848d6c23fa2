#include "storage/state.hpp"

#include "storage/overloaded.hpp"

namespace haricot::storage {

// A change that does not fit the job's state does nothing. That happens when the changes since a
// snapshot began are applied on top of it, and a later one then puts the job right.
Job* State::apply(const Change& change) {
  Job* job = jobs.find(subject_of(change));
  jobs.note_id(highest_id_in(change));
  const auto is_in = [&](JobState state) { return job != nullptr && job->state() == state; };
  std::visit(Overloaded{
                 [&](const JobAdded& added) {
                   if (job != nullptr) {
                     remove(*job);
                   }
                   job = &add(added.job, *tubes.lease(added.job.tube));
                   if (BodyCache& bodies = jobs.bodies(); bodies.is_on()) [[unlikely]] {
                     bodies.evict_to_limit(footprint() - bodies.evictable());
                   }
                 },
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
                   if (is_in(JobState::delayed)) {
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
                     jobs.prepare_for_error(*job);
                     jobs.set_error(*job, std::string(changed.error));
                   }
                 },
                 [&](const JobRemoved& /*removed*/) {
                   if (job != nullptr) {
                     remove(*std::exchange(job, nullptr));
                   }
                 },
                 [&](const TubeChanged& tube) {
                   tubes.set(*tubes.lease(tube.name), *tube.settings, tube.pause);
                 },
                 [&](const DrainChanged& drain) { draining = drain.draining; },
                 [&](const SuspensionChanged& changed) { suspension = changed.suspension; },
                 [](const IdsIssued& /*noted above*/) {},
             },
             change);
  return job;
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
  jobs.prepare_for_status(job);
  move(job, status, stand_in_for(status, job.tube()));
}

Job& State::add(const JobImage& image, Tube& tube) {
  Client* holder = stand_in_for(image.status, tube);
  Job& job = jobs.add(image, tube);
  if (holder != nullptr) {
    Jobs::set_holder(job, *holder);
  }
  enter(job);
  return job;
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

void State::remove(Job& job) {
  Tube& tube = job.tube();
  const bool was_reserved = job.state() == JobState::reserved;
  leave(job);
  jobs.erase(job);
  if (was_reserved) {
    dispatcher.offer(tube);
  }
  tubes.drop_if_idle(tube);
}

void State::enter(Job& job) {
  Tube& tube = job.tube();
  switch (job.state()) {
    case JobState::ready:
      tube.ready.push(job);
      dispatcher.job_became_ready(job);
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
      break;
  }
}

void State::leave(Job& job) {
  Tube& tube = job.tube();
  switch (job.state()) {
    case JobState::ready:
      tube.ready.erase(job);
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
      break;
  }
}

}  // namespace haricot::storage
