// A job's attempts: waiting for one, reserving, and all the ways in which one ends.
#include "storage/queue.hpp"

namespace haricot::storage {

const Job* Queue::reserve(Client& client) {
  Tube* tube = client.watches.best(next_ticket_);
  if (tube == nullptr) {
    return nullptr;
  }
  Job& job = tube->ready.top();
  hand_over(job, client);
  return &job;
}

void Queue::reserve(Client& client, Job& job) {
  hand_over(job, client);
}

void Queue::hand_over(Job& job, Client& client) {
  client.held.reserve(client.held.size() + 1);
  const bool was_buried = job.state() == JobState::buried;
  const bool was_ready = job.state() == JobState::ready;
  const TimePoint ready_since = job.at();
  JobStatus status = job.status();
  status.state = JobState::reserved;
  status.at = now_ + job.ttr();
  status.burial = 0;
  ++status.counters.reserves;
  const std::uint32_t attempts = was_buried ? 0 : status.counters.attempts;
  status.counters.attempts = std::max(attempts, attempts + 1);
  change(job, status, &client);
  if (was_ready) {
    totals_.wait_times.add(now_ - ready_since);
  }
  if (was_buried) {
    journal_->job_changed(job);
  } else {
    journal_->job_reserved(job);
  }
}

bool Queue::deadline_is_soon(const Client& client) const {
  return !client.held.empty() && client.held.top().at() - safety_margin <= now_;
}

void Queue::wait(Client& client, TimePoint until) {
  client.ticket = next_ticket_++;
  client.wait_until = until;
  ++waiting_;
  schedule(client);
}

void Queue::stop_waiting(Client& client) {
  if (client.waiting()) {
    client.ticket = 0;
    client.wait_until = never;
    --waiting_;
    schedule(client);
  }
}

void Queue::end_wait(Client& client, WaitEnd end) {
  stop_waiting(client);
  client.worker->wait_ended(end);
}

void Queue::touch(Job& job) {
  Client& holder = *job.holder();
  job.at_ = now_ + job.ttr();
  holder.held.update(job);
  schedule(holder);
}

JobStatus Queue::after_failure(Job& job, Failure cause, const RetryRule* workers_rule) {
  Tube& tube = job.tube();
  const RuleInEffect rule{job.rule(), &tube.settings.rule, workers_rule};
  JobStatus status = job.status();
  status.failure = cause;
  status.failed_at = now_;
  status.at = now_;
  ++totals_.failures;
  ++tube.totals.failures;
  if (rule.is_last(status.counters.attempts) || (cause == Failure::failed && !rule.governs())) {
    status.state = JobState::buried;
    status.burial = ++stamps_;
    ++status.counters.buries;
    ++totals_.exhausted;
    ++tube.totals.exhausted;
    return status;
  }
  const Millis wait = rule.wait_after(status.counters.attempts, random_);
  status.state = wait > Millis(0) ? JobState::delayed : JobState::ready;
  status.at += wait;
  if (rule.governs() || cause == Failure::released) {
    status.delay = wait;
  }
  return status;
}

void Queue::commit(Job& job, const JobStatus& status) {
  change(job, status);
  journal_->job_changed(job);
  dispatch();
}

void Queue::release(Job& job, Priority priority, Seconds delay) {
  JobStatus status = after_failure(job, Failure::released);
  status.priority = priority;
  ++status.counters.releases;
  if (delay > Seconds(0) && status.state != JobState::buried) {
    status.state = JobState::delayed;
    status.delay = delay;
    status.at = now_ + delay;
  }
  commit(job, status);
}

void Queue::bury(Job& job, Priority priority) {
  JobStatus status = job.status();
  status.state = JobState::buried;
  status.failure = Failure::buried;
  status.priority = priority;
  status.at = status.failed_at = now_;
  status.burial = ++stamps_;
  ++status.counters.buries;
  commit(job, status);
}

void Queue::give_back(Job& job) {
  JobStatus status = job.status();
  status.state = JobState::ready;
  status.at = now_;
  --status.counters.attempts;
  commit(job, status);
}

Admission Queue::admit_error(const Job& job, std::string_view error) {
  if (error == job.error()) {
    return Admission::granted;
  }
  JobImage image = job.image();
  image.error = error;
  return journal_->admit(image);
}

std::optional<Millis> Queue::fail(Job& job, std::optional<std::string_view> error,
                                  const RetryRule& workers_rule) {
  const std::size_t old_error_size = job.error().size();
  const bool new_text = error && *error != job.error();
  if (new_text) {
    std::string text(*error);
    const std::size_t footprint = job.footprint();
    job.need_extras().error.swap(text);
    jobs_footprint_ += job.footprint() - footprint;
  }
  const JobStatus status = after_failure(job, Failure::failed, &workers_rule);
  change(job, status);
  if (new_text) {
    journal_->job_rewritten(job, old_error_size);
  } else {
    journal_->job_changed(job);
  }
  dispatch();
  return status.state == JobState::buried ? std::nullopt : std::optional(status.delay);
}

void Queue::kick(Job& job) {
  JobStatus status = job.status();
  if (status.state == JobState::buried) {
    status.counters.attempts = 0;
  }
  status.state = JobState::ready;
  status.at = now_;
  status.burial = 0;
  ++status.counters.kicks;
  commit(job, status);
}

}  // namespace haricot::storage
