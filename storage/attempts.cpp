#include "storage/attempts.hpp"

#include "storage/tube.hpp"

namespace haricot::storage::attempts {
namespace {

JobStatus moved_to(JobState state, const Job& job, TimePoint now) {
  JobStatus status = job.status();
  status.state = state;
  status.at = now;
  status.is_waiting = false;
  status.burial = 0;
  status.holder = {};
  return status;
}

}  // namespace

JobReserved begin(const Job& job, ClientId holder, TimePoint now) {
  const Counters counters = job.counters();
  const std::uint32_t so_far = job.state() == JobState::buried ? 0 : counters.attempts;
  // The maximum keeps the count from wrapping.
  return {job.id(), holder, now + job.ttr(), counters.reserves + 1, std::max(so_far, so_far + 1)};
}

JobStatus after_failure(const Job& job, Failure cause, const RetryRule* workers_rule, TimePoint now,
                        std::minstd_rand& random) {
  const RuleInEffect rule{job.rule(), &job.tube().settings().rule, workers_rule};
  JobStatus status = moved_to(JobState::ready, job, now);
  status.failure = cause;
  status.failed_at = now;
  status.counters.timeouts += cause == Failure::timeout ? 1 : 0;
  if (rule.is_last(status.counters.attempts) || (cause == Failure::failed && !rule.governs())) {
    status.state = JobState::buried;
    ++status.counters.buries;
    return status;
  }
  const Millis wait = rule.wait_after(status.counters.attempts, random);
  status.state = wait > Millis(0) ? JobState::delayed : JobState::ready;
  status.at += wait;
  if (rule.governs() || cause == Failure::released) {
    status.delay = wait;
  }
  return status;
}

JobStatus after_release(const Job& job, Priority priority, Seconds delay, TimePoint now,
                        std::minstd_rand& random) {
  JobStatus status = after_failure(job, Failure::released, nullptr, now, random);
  status.priority = priority;
  ++status.counters.releases;
  if (delay > Seconds(0) && status.state != JobState::buried) {
    status.state = JobState::delayed;
    status.delay = delay;
    status.at = now + delay;
  }
  return status;
}

JobStatus after_burial(const Job& job, Priority priority, TimePoint now) {
  JobStatus status = moved_to(JobState::buried, job, now);
  status.failure = Failure::buried;
  status.failed_at = now;
  status.priority = priority;
  ++status.counters.buries;
  return status;
}

JobStatus after_return(const Job& job, TimePoint now) {
  JobStatus status = moved_to(JobState::ready, job, now);
  status.counters.attempts -= status.counters.attempts > 0 ? 1 : 0;
  return status;
}

JobStatus after_take_over(const Job& job, TimePoint now) {
  return after_take_over(job.status(), job.created(), now);
}

JobStatus after_take_over(JobStatus status, TimePoint created, TimePoint now) {
  status.state = JobState::ready;
  status.holder = {};
  status.counters.attempts -= status.counters.attempts > 0 ? 1 : 0;
  status.at = std::min(status.usual_at(created), now);
  return status;
}

JobStatus after_loss(const Job& job, TimePoint now) {
  JobStatus status = after_burial(job, job.priority(), now);
  status.failure = Failure::failed;
  status.place = {};
  if (job.state() == JobState::reserved) {
    status.counters.attempts = after_return(job, now).counters.attempts;
  }
  return status;
}

JobStatus after_giving_up(const Job& job, Failure cause, TimePoint now) {
  JobStatus status = after_burial(job, job.priority(), now);
  status.failure = cause;
  return status;
}

JobStatus after_wait(const Job& job, TimePoint now) {
  const TimePoint delay_end = job.status().at;
  return delay_end > now ? moved_to(JobState::delayed, job, delay_end)
                         : moved_to(JobState::ready, job, now);
}

JobStatus after_kick(const Job& job, TimePoint now) {
  JobStatus status = moved_to(JobState::ready, job, now);
  if (job.state() == JobState::buried) {
    status.counters.attempts = 0;
    status.expires = status.is_expired(now) ? TimePoint() : status.expires;
  }
  if (job.tube().settings().reset_on_kick == true) {
    status.counters.reserves = 0;
  }
  ++status.counters.kicks;
  return status;
}

JobStatus after_move(const Job& job, TimePoint now) {
  JobStatus status = job.status();
  if (status.state == JobState::ready) {
    status.at = now;
  } else if (status.state == JobState::delayed) {
    status.at -= Duration(1);
  }
  return status;
}

Report report_on(const Job& job) {
  if (!job.has_extras()) [[likely]] {
    return Report::none;
  }
  const std::optional<Attempt> last = attempt_log::last(job.attempts());
  return last && last->ending == Ending::running && last->number == job.counters().reserves
             ? last->report
             : Report::none;
}

bool error_is_old(std::string_view error, Failure failure, std::string_view attempts) {
  const std::optional<Attempt> last = error.empty() ? std::nullopt : attempt_log::last(attempts);
  if (last && (!last->error.empty() || last->ending == Ending::done)) {
    return last->error.empty();
  }
  return !error.empty() && failure != Failure::failed;
}

Ending ending_of(Failure failure) {
  switch (failure) {
    case Failure::released:
      return Ending::released;
    case Failure::timeout:
      return Ending::timeout;
    case Failure::disconnect:
      return Ending::disconnect;
    case Failure::buried:
      return Ending::buried;
    default:
      return Ending::failed;
  }
}

}  // namespace haricot::storage::attempts
