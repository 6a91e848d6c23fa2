#include "tests/simulator/sequence/term_rules.hpp"

namespace haricot::test {
namespace {

using storage::Failure;
using storage::JobImage;
using storage::JobState;
using storage::JobStatus;
using storage::Millis;

bool holds_back(const JobImage& member, const JobImage& job) {
  return !job.wait_for.empty() && member.group == job.wait_for && member.id < job.id;
}

bool is_held_back(const storage::Queue& queue, const JobImage& job) {
  return !job.wait_for.empty() && first_job_that(queue, [&](const auto& member) {
                                    return holds_back(member, job);
                                  }) != nullptr;
}

bool is_queued(const JobStatus& status) {
  return status.state == JobState::ready || status.state == JobState::delayed;
}

bool outlasts_keep_failed(const storage::Queue& queue, const JobImage& job,
                          storage::TimePoint time) {
  const Millis keep = queue.tubes().settings_for(job.tube).keep_failed.value_or(Millis(0));
  return job.status.state == JobState::buried && keep > Millis(0) && job.status.at + keep <= time;
}

bool may_expire(const Event& event, const JobImage& job, protocol::OnExpiry how) {
  return is_queued(job.status) && job.status.is_expired(event.when.latest) &&
         event.settings_of(job.tube).on_expiry.value_or(protocol::OnExpiry::remove) == how;
}

/// They must be buried first. Otherwise a crash could leave them to start.
void require_no_waiter(const Event& event, const JobImage& member) {
  const auto waits = [&](const auto& job) {
    return job.status.is_waiting && holds_back(member, job);
  };
  event.require(member.group.empty() || first_job_that(event.before, waits) == nullptr,
                "will never be done, and a job still waits for it");
}

void check_removal(const Event& event, const JobImage& job, const storage::JobRemoved& removed) {
  using Reason = storage::JobRemoved::Reason;
  if (removed.reason == Reason::expired) {
    event.require(may_expire(event, job, protocol::OnExpiry::remove), "must not expire so");
    ++event.seen.expiries;
  } else if (removed.reason == Reason::discarded) {
    event.require(outlasts_keep_failed(event.before, job, event.when.latest),
                  "is discarded too soon");
    ++event.seen.discards;
  }
  if (!is_a_delete(removed)) {
    require_no_waiter(event, job);
  }
}

void check_burial(const Event& event, const JobImage& job, Failure cause) {
  if (cause != Failure::expired && cause != Failure::flushed && cause != Failure::discarded) {
    return;
  }
  const auto ends_so = [&](const JobImage& member) {
    return holds_back(member, job) &&
           (cause != Failure::expired || member.status.is_expired(event.when.latest)) &&
           (cause != Failure::discarded ||
            outlasts_keep_failed(event.before, member, event.when.latest));
  };
  if (job.status.is_waiting && first_job_that(event.before, ends_so) != nullptr) {
    ++event.seen.waits_broken;
    return;
  }
  event.require(cause == Failure::expired && may_expire(event, job, protocol::OnExpiry::bury),
                "is buried for no cause");
  require_no_waiter(event, job);
  ++event.seen.expiries;
}

void check_wait(const Event& event, const JobImage& job, const JobStatus& after) {
  const bool is_revived_unrun =
      job.status.state == JobState::buried && job.status.counters.reserves == 0;
  if (after.is_waiting) {
    event.require(job.status.is_waiting || (is_revived_unrun && is_held_back(event.before, job)),
                  "waits for nothing");
  } else if ((job.status.is_waiting || is_revived_unrun) && is_held_back(event.before, job)) {
    event.require(event.intents.has(Intent::start, number(job.id)),
                  "starts before its group is done");
    ++event.seen.starts_by_hand;
  } else if (job.status.is_waiting) {
    event.require(after.state == JobState::delayed || job.status.at <= event.when.latest ||
                      event.intents.has(Intent::start, number(job.id)),
                  "has lost its delay in waiting");
    ++event.seen.waits_ended;
  }
}

/// Only the revival of a buried job whose time is over changes it.
void check_deadline(const Event& event, const JobStatus& before, const JobStatus& after) {
  const bool is_revived = before.state == JobState::buried && after.state != JobState::buried;
  const bool may_lift = is_revived && before.is_expired(event.when.latest);
  const bool must_lift = is_revived && before.is_expired(event.when.earliest);
  event.require(
      (may_lift && !after.has_expiry()) || (!must_lift && after.expires == before.expires),
      "has the wrong deadline");
}

void check_status(const Event& event, const JobImage& job, const JobStatus& after) {
  if (after.state != JobState::buried) {
    check_wait(event, job, after);
  } else if (job.status.state != JobState::buried) {
    check_burial(event, job, after.failure);
  }
}

void check_step(const Event& event, const JobImage& job, const JobStatus& after) {
  event.require(after.state != JobState::reserved || job.status.state == JobState::buried ||
                    !job.status.is_expired(event.when.earliest),
                "is delivered after its expiry");
  check_deadline(event, job.status, after);
  check_status(event, job, after);
}

void check_addition(const Event& event, const JobImage& added) {
  if (event.job == nullptr) {
    event.require(
        added.status.is_waiting ==
            (added.status.state != JobState::buried && is_held_back(event.before, added)),
        added.status.is_waiting ? "is put to wait for nothing" : "is put and does not wait");
    return;
  }
  const JobImage job = event.job->image();
  event.require(added.group == job.group && added.wait_for == job.wait_for, "has other groups");
  if (const bool may_be_replaced = !job.key.empty() && job.status.state != JobState::reserved;
      !may_be_replaced) {
    check_deadline(event, job.status, added.status);
  }
  check_status(event, job, added.status);
}

}  // namespace

void TermRules::check(const Event& event) {
  if (const auto* added = std::get_if<storage::JobAdded>(&event.change)) {
    const JobImage& job = added->job;
    check_addition(event, job);
    puts_.emplace(job.id,
                  Put{std::string(job.group), std::string(job.wait_for),
                      job.status.has_expiry() ? std::optional(job.status.expires - job.status.at)
                                              : std::nullopt,
                      event.settings_of(job.tube).ttl});
  } else if (event.job == nullptr) {
    return;
  } else if (const auto* reserved = std::get_if<storage::JobReserved>(&event.change)) {
    check_step(event, event.job->image(), reserved->applied_to(event.job->status()));
  } else if (const auto* changed = std::get_if<storage::JobChanged>(&event.change)) {
    check_step(event, event.job->image(), changed->status);
  } else if (const auto* removed = std::get_if<storage::JobRemoved>(&event.change)) {
    check_removal(event, event.job->image(), *removed);
  } else if (std::holds_alternative<storage::DelayEnded>(event.change)) {
    event.require(!event.job->is_waiting(), "waits, and yet its delay ends");
  }
}

void TermRules::check_put(storage::JobId id, const protocol::Options& asked,
                          bool has_replaced) const {
  const auto fits = [&](const auto& entry) {
    const Put& put = entry.second;
    const Millis ttl = (asked.ttl ? asked.ttl : put.tubes_ttl).value_or(Millis(0));
    std::optional<storage::Duration> life;
    if (asked.expires_in || ttl > Millis(0)) {
      life = asked.expires_in ? *asked.expires_in - asked.delay : ttl;
    }
    // Each job that finishes within the put takes a nanosecond.
    const bool has_life = life && put.life ? abs(*life - *put.life) < Millis(1) : life == put.life;
    return has_life &&
           (has_replaced || (put.group == asked.group && put.wait_for == asked.wait_for));
  };
  const auto [first, last] = puts_.equal_range(id);
  require(std::any_of(first, last, fits),
          fmt::format("job {} lacks the terms that its put asked for", number(id)));
}

std::string TermRules::overdue_in(const storage::Queue& queue, storage::TimePoint time) {
  const auto overdue_of = [&](const JobImage& job) -> std::string_view {
    if (is_queued(job.status) && job.status.is_expired(time)) {
      return "does not expire";
    }
    // One that was moved here waits for those that were buried here before it came.
    if (outlasts_keep_failed(queue, job, time) &&
        queue.find_tube(job.tube)->first(JobState::buried)->id() == job.id) {
      return "outlasts keep-failed";
    }
    return job.status.is_waiting && !is_held_back(queue, job) ? "waits for nothing" : "";
  };
  const storage::Job* late =
      first_job_that(queue, [&](const JobImage& job) { return !overdue_of(job).empty(); });
  return late != nullptr ? fmt::format("job {} {}", number(late->id()), overdue_of(late->image()))
                         : "";
}

}  // namespace haricot::test
