// The queue's core: jobs entering and leaving states, timers, and handing jobs to waiters.
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

template <class Item>
void set_timer(Heap<Item, ByDue>& timers, Item& item, TimePoint due) {
  const TimePoint before = std::exchange(item.due, due);
  if (due == before) {
    return;
  }
  if (before == never) {
    timers.push(item);
  } else if (due == never) {
    timers.erase(item);
  } else {
    timers.update(item);
  }
}

template <class Item>
TimePoint first_due(const Heap<Item, ByDue>& timers) {
  return timers.empty() ? never : timers.top().due;
}

}  // namespace

Queue::Queue(TimePoint now, std::uint32_t seed) : now_(now), random_(seed) {
  default_tube_ = lease("default").release();
}

Queue::~Queue() {
  clients_.clear_and_dispose([](Client* client) {
    while (client->watches.size() > 0) {
      client->watches.remove(client->watches.any());
    }
    delete client;
  });
}

PutResult Queue::put(const Client& producer, JobImage image) {
  return image.tube.empty() ? put(*producer.used, image) : put(*lease(image.tube), image);
}

PutResult Queue::put(Tube& tube, JobImage& image) {
  invariant(image.key.empty() || !tube.keys.contains(image.key), "a key is in use twice");
  if (tube.census.jobs >=
      std::min(tube.settings.max_jobs.value_or(UINT32_MAX), max_jobs_per_tube)) {
    return {Verdict::over_limit};
  }
  image.id = next(highest_id_);
  image.tube = tube.name;
  image.created = now_;
  image.ttr = image.ttr == Millis(0) ? Seconds(1) : image.ttr;
  JobStatus& status = image.status;
  status.at = now_;
  if (status.state == JobState::buried) {
    status.burial = ++stamps_;
    status.failure = Failure::buried;
  } else if (status.delay > Millis(0)) {
    status.state = JobState::delayed;
    status.at += status.delay;
  }
  status.failure = image.error.empty() ? status.failure : Failure::failed;
  status.failed_at = now_;
  if (const Admission admission = journal_->admit(image); admission != Admission::granted) {
    return {admission == Admission::later ? Verdict::later : Verdict::no_room};
  }

  Job& job = adopt(image, tube);
  highest_id_ = image.id;
  ++totals_.puts;
  ++tube.totals.puts;
  journal_->job_added(job);
  dispatch();
  return {Verdict::done, image.id};
}

Job& Queue::adopt(const JobImage& image, Tube& tube) {
  tube.ready.reserve(tube.census.jobs + 1);
  tube.delayed.reserve(tube.census.jobs + 1);
  Job& job = jobs_.insert(Job::make(image, tube));
  if (!image.key.empty()) {
    try {
      tube.keys.emplace(job.key(), &job);
    } catch (const std::bad_alloc&) {
      jobs_.erase(job);
      throw;
    }
  }
  for (Census* census : {&census_, &tube.census}) {
    ++census->jobs;
    census->bytes += image.body.size();
  }
  jobs_footprint_ += job.footprint();
  enter(job);
  return job;
}

void Queue::remove(Job& job) {
  ++totals_.deletes;
  ++job.tube().totals.deletes;
  flush(job);
}

void Queue::flush(Job& job) {
  journal_->job_deleted(job);
  discard(job);
  dispatch();
}

void Queue::discard(Job& job) {
  Tube& tube = job.tube();
  leave(job);
  for (Census* census : {&census_, &tube.census}) {
    --census->jobs;
    census->bytes -= job.body().size();
  }
  jobs_footprint_ -= job.footprint();
  // A salvaged log can hold two jobs with one key, and only the first is listed under it.
  if (const auto key = tube.keys.find(job.key()); key != tube.keys.end() && key->second == &job) {
    tube.keys.erase(key);
  }
  jobs_.erase(job);
  tube.ready.shrink_toward(tube.census.jobs);
  tube.delayed.shrink_toward(tube.census.jobs);
  drop_if_idle(tube);
}

void Queue::count(const Job& job, std::int64_t step) {
  const bool urgent = job.state() == JobState::ready && job.priority() < first_calm_priority;
  for (Census* census : {&census_, &job.tube().census}) {
    census->by_state[static_cast<std::size_t>(job.state())] += static_cast<std::uint64_t>(step);
    census->urgent += urgent ? static_cast<std::uint64_t>(step) : 0;
  }
}

void Queue::enter(Job& job, Client* holder) {
  Tube& tube = job.tube();
  count(job, 1);
  switch (job.state()) {
    case JobState::ready:
      tube.ready.push(job);
      if (&tube.ready.top() == &job) {
        tube.watchers.unrank_all();
        offer(tube);
      }
      break;
    case JobState::delayed:
      tube.delayed.push(job);
      schedule(tube);
      break;
    case JobState::reserved:
      job.details_->holder = holder;
      job.details_->reserved_at = now_;
      holder->held.push(job);
      schedule(*holder);
      break;
    case JobState::buried:
      tube.buried.insert(tube.buried.end(), *job.details_);
      break;
  }
}

void Queue::leave(Job& job) {
  Tube& tube = job.tube();
  count(job, -1);
  switch (job.state()) {
    case JobState::ready:
      tube.ready.erase(job);
      break;
    case JobState::delayed:
      tube.delayed.erase(job);
      schedule(tube);
      break;
    case JobState::reserved: {
      Client& holder = *std::exchange(job.details_->holder, nullptr);
      totals_.run_times.add(now_ - job.details_->reserved_at);
      holder.held.erase(job);
      holder.held.shrink_toward(holder.held.size() + 1);
      schedule(holder);
      if (tube.settings.max_reserved) {
        offer(tube);
      }
      break;
    }
    case JobState::buried:
      tube.buried.erase(tube.buried.iterator_to(*job.details_));
      break;
  }
}

void Queue::change(Job& job, const JobStatus& status, Client* holder) {
  const std::size_t footprint = job.footprint();
  JobDetails& details = job.need_details();
  jobs_footprint_ += job.footprint() - footprint;
  leave(job);
  job.set_status(status);
  details.stamp = status.burial != 0 ? status.burial : ++stamps_;
  enter(job, holder);
}

void Queue::offer(Tube& tube) {
  if (!tube.watchers.any_parked() || !tube.has_job_to_give()) {
    return;
  }
  tube.offer = {tube.ready.top().priority(), tube.ready.top().id()};
  if (tube.offer_position == not_in_heap) {
    offers_.push(tube);
  } else {
    offers_.update(tube);
  }
}

// The best job on offer goes first, so each waiter gets the best of all the tubes it watches.
void Queue::dispatch() {
  while (!offers_.empty() && has_room()) {
    Tube& tube = offers_.top();
    Client* client = tube.has_job_to_give() ? tube.watchers.longest_waiting() : nullptr;
    if (client == nullptr) {
      offers_.erase(tube);
      continue;
    }
    Job& job = tube.ready.top();
    if (tube.offer == Rank(job.priority(), job.id())) {
      try {
        hand_over(job, *client);
        stop_waiting(*client);
        client->worker->reserved(job);
      } catch (const std::bad_alloc&) {
        end_wait(*client, WaitEnd::out_of_memory);
      }
    }
    offer(tube);
  }
}

void Queue::advance(TimePoint now, std::size_t steps) {
  now_ = std::max(now_, now);
  for (; steps > 0; --steps) {
    const TimePoint tube_due = first_due(tube_timers_);
    const TimePoint client_due = first_due(client_timers_);
    if (std::min(tube_due, client_due) > now_ || !has_room()) {
      break;
    }
    if (tube_due <= client_due) {
      expire(tube_timers_.top());
    } else {
      // A job that came in time beats a timeout that is noticed with it.
      if (client_timers_.top().waiting() && !offers_.empty()) {
        dispatch();
        continue;
      }
      expire(client_timers_.top());
    }
  }
  dispatch();
}

TimePoint Queue::next_deadline() const {
  if (!has_room()) {
    return never;
  }
  return offers_.empty() ? std::min(first_due(tube_timers_), first_due(client_timers_)) : now_;
}

void Queue::schedule(Tube& tube) {
  const TimePoint delay_end = tube.delayed.empty() ? never : tube.delayed.top().at();
  set_timer(tube_timers_, tube,
            std::min(delay_end, tube.pause.active() ? tube.pause.until : never));
}

void Queue::schedule(Client& client) {
  TimePoint due = client.wait_until;
  if (client.worker == nullptr) {
    due = std::min(client.due, now_);
  } else if (!client.held.empty()) {
    due = std::min(due, client.held.top().at() - (client.waiting() ? safety_margin : Seconds(0)));
  }
  set_timer(client_timers_, client, due);
}

void Queue::expire(Tube& tube) {
  if (tube.pause.active() && tube.pause.until <= tube.due) {
    TubeImage image{tube.name, tube.settings, Pause()};
    journal_->tube_changed(image);
    apply(tube, std::move(image));
    drop_if_idle(tube);
    return;
  }
  // It keeps its deadline as the time since when it has been ready, and so needs no details.
  Job& job = tube.delayed.top();
  leave(job);
  job.state_ = JobState::ready;
  enter(job);
}

void Queue::expire(Client& client) {
  if (client.waiting()) {
    end_wait(client, deadline_is_soon(client) ? WaitEnd::deadline_soon : WaitEnd::timed_out);
  } else if (client.held.empty()) {
    set_timer(client_timers_, client, never);
    --client_count_;
    delete &client;
  } else {
    Job& job = client.held.top();
    const bool timed_out = client.worker != nullptr;
    JobStatus status = after_failure(job, timed_out ? Failure::timeout : Failure::disconnect);
    status.counters.timeouts += timed_out ? 1 : 0;
    totals_.timeouts += timed_out ? 1 : 0;
    change(job, status);
    journal_->job_changed(job);
  }
}

}  // namespace haricot::storage
