#include "tests/cluster/load/job_model.hpp"

#include <algorithm>

namespace haricot::test {
namespace {

using enum JobState;

/// A request in doubt takes effect within this time of its connection's end, or never. No fault
/// lasts so long.
constexpr Time longest_doubt = 60s;

/// The reply that the job would give, and the job afterwards.
using Outcome = std::pair<Status, JobModel>;

bool exists(const JobModel& job) {
  return job.figures.state != unborn && job.figures.state != deleted;
}

JobModel moved(JobModel job, JobState state) {
  job.figures.state = state;
  job.holder = 0;
  job.due = forever;
  return job;
}

// A short delay may end at any time, since a new leader's wall clock may be ahead.
JobModel delayed_by(JobModel job, Time delay) {
  job = moved(job, delay > 0s ? delayed : ready);
  job.due = delay > 0s && delay < long_time ? 0s : forever;
  return job;
}

// A node's clock may run a little fast.
JobModel touched(JobModel job, Time time, const JobRecord& record) {
  job.due = record.put->ttr < long_time ? time + Time(record.put->ttr) * 99 / 100 : forever;
  return job;
}

JobModel taken(JobModel job, std::size_t holder, Time time, const JobRecord& record) {
  job.figures.attempts = job.figures.state == buried ? 1 : job.figures.attempts + 1;
  job.figures.state = reserved;
  ++job.figures.reserves;
  job.holder = holder;
  return touched(job, time, record);
}

JobModel kicked(JobModel job) {
  job.figures.attempts = job.figures.state == buried ? 0 : job.figures.attempts;
  ++job.figures.kicks;
  return moved(job, ready);
}

JobModel given_back(JobModel job) {
  --job.figures.attempts;
  return moved(job, ready);
}

JobModel born(const Operation& put) {
  const JobModel job{{.priority = put.priority}};
  return put.state ? moved(job, *put.state) : delayed_by(job, put.delay);
}

Outcome run_as_holder(JobModel job, const Operation& operation, const JobRecord& record) {
  switch (operation.verb) {
    case Verb::touch:
      return {Status::touched, touched(job, operation.sent, record)};
    case Verb::return_job:
      return {Status::returned, given_back(job)};
    case Verb::release:
      job.figures.priority = operation.priority;
      ++job.figures.releases;
      return {Status::released, delayed_by(job, operation.delay)};
    case Verb::bury:
      job.figures.priority = operation.priority;
      [[fallthrough]];
    case Verb::fail:
      ++job.figures.buries;
      return {Status::buried, moved(job, buried)};
    default:
      return {Status::deleted, moved(job, deleted)};
  }
}

/// For an operation whose request or reply names the job, which exists.
Outcome run_on(const JobModel& job, const Operation& operation, const JobRecord& record) {
  const JobState state = job.figures.state;
  const bool holds = state == reserved && (job.holder == operation.connection ||
                                           (job.holder == job.unseen && operation.is_in_doubt()));
  const auto when = [&](bool possible, const Outcome& outcome) {
    return possible ? outcome : Outcome{Status::not_found, job};
  };
  switch (operation.verb) {
    case Verb::put_with:
      return when(operation.key == record.put->key, {Status::exists, job});
    case Verb::peek:
    case Verb::peek_ready:
    case Verb::peek_delayed:
    case Verb::peek_buried:
      return when(operation.state.value_or(state) == state, {Status::found, job});
    case Verb::stats_job:
      return when(operation.figures == job.figures, {Status::ok, job});
    case Verb::reserve:
    case Verb::reserve_with_timeout:
    case Verb::reserve_job:
      return when(operation.is_reserve() ? state == ready : state != reserved,
                  {Status::reserved, taken(job, operation.connection, operation.sent, record)});
    case Verb::kick_job:
      return when(state == buried || state == delayed, {Status::kicked, kicked(job)});
    default:
      return when(holds || (operation.verb == Verb::delete_job && state != reserved),
                  run_as_holder(job, operation, record));
  }
}

JobModel swept(const JobModel& job, const Operation& sweep) {
  const JobState state = job.figures.state;
  if (!exists(job) || state == reserved || sweep.state.value_or(state) != state) {
    return job;
  }
  if (sweep.verb == Verb::flush_tube) {
    return moved(job, deleted);
  }
  return state == ready ? job : kicked(job);
}

/// For a reply that says that the tube had no job of some kind: with this key, or in this state.
bool allows_absence(const JobModel& job, const Operation& operation) {
  return operation.is_put() ? !exists(job) : job.figures.state != operation.state.value_or(ready);
}

}  // namespace

Time JobRecord::latest(const Operation& operation) const {
  return operation.is_in_doubt() ? history.connections[operation.connection].closed + longest_doubt
                                 : operation.replied;
}

std::optional<JobModel> JobModel::after(const Operation& operation, const JobRecord& record) const {
  const bool is_overdue =
      figures.state == reserved
          ? operation.is_audit || (holder != unseen && operation.sent > record.hold_ends[holder].by)
          : operation.is_audit && due != forever;
  if (is_overdue) {
    return std::nullopt;
  }
  if (&operation == record.put) {
    return born(operation);
  }
  if (operation.is_sweep()) {
    return swept(*this, operation);
  }
  if (operation.job != record.id) {
    return allows_absence(*this, operation) ? std::optional(*this) : std::nullopt;
  }
  if (operation.verb == Verb::stats_job && operation.status == Status::not_found) {
    return exists(*this) ? std::nullopt : std::optional(*this);
  }
  const auto [status, next] =
      exists(*this) ? run_on(*this, operation, record) : Outcome{Status::not_found, *this};
  return operation.is_in_doubt() || status == operation.status ? std::optional(next) : std::nullopt;
}

std::vector<JobModel> JobModel::drifts(Time time, const JobRecord& record) const {
  std::vector<JobModel> next;
  HoldEnds unseen_ends;
  std::size_t unseen_so_far = 0;
  for (const Operation* reserve : record.unseen_reserves) {
    if (reserve->sent <= time) {
      ++unseen_so_far;
      unseen_ends.from = std::min(unseen_ends.from, reserve->sent);
      unseen_ends.may_count |= record.hold_ends[reserve->connection].may_count;
    }
  }
  if (figures.state == ready && unseen_reserves < unseen_so_far) {
    ++next.emplace_back(taken(*this, unseen, unseen_ends.from, record)).unseen_reserves;
  }
  if (due <= time) {
    next.push_back(moved(*this, ready));
    next.back().figures.timeouts += figures.state == reserved ? 1 : 0;
  }
  if (figures.state == reserved) {
    const HoldEnds& ends = holder == unseen ? unseen_ends : record.hold_ends[holder];
    if (ends.from <= time && ends.may_count) {
      next.push_back(moved(*this, ready));
    }
    if (ends.from <= time) {
      next.push_back(given_back(*this));
    }
  }
  return next;
}

bool only_looks(const Operation& operation, const JobRecord& record) {
  if (operation.is_in_doubt() || operation.is_sweep() || &operation == record.put) {
    return false;
  }
  constexpr std::array looks = {Status::not_found, Status::found, Status::ok, Status::exists};
  return operation.job != record.id || std::ranges::count(looks, operation.status) > 0;
}

bool is_optional(const Operation& operation, const JobRecord& record) {
  return &operation != record.put &&
         (operation.is_in_doubt() || (operation.is_sweep() && operation.is_partial));
}

}  // namespace haricot::test
