#include "tests/simulator/sequence/key_rules.hpp"

namespace haricot::test {
namespace {

bool spares_retries(const storage::TubeSettings& settings) {
  return settings.key_by || settings.key_ttl > storage::Millis(0);
}

bool has_run_out(const storage::JobStatus& status, storage::TimePoint time) {
  return status.is_expired(time) && status.state != storage::JobState::reserved &&
         status.state != storage::JobState::buried;
}

const storage::Job* job_with(const storage::Queue& queue, std::string_view tube,
                             std::string_view key) {
  return first_job_that(queue, [&](const auto& job) { return job.key == key && job.tube == tube; });
}

const storage::KeptKey* first_key_that(const storage::Queue& queue, auto is_wanted) {
  const storage::KeptKey* kept = queue.kept_keys().find_from({});
  while (kept != nullptr && !is_wanted(kept->stored())) {
    kept = queue.kept_keys().find_from(next(kept->id));
  }
  return kept;
}

const storage::KeptKey* kept_as(const storage::Queue& queue, std::string_view tube,
                                std::string_view key) {
  return first_key_that(queue, [&](auto kept) { return kept.key == key && kept.tube == tube; });
}

bool may_replace(const Event& event, const storage::JobImage& job) {
  if (job.advance != nullptr) {
    const storage::Schedule* schedule = event.before.schedules().find(job.advance->name);
    if (schedule != nullptr && schedule->options.find("=replace") != std::string::npos) {
      return true;
    }
  }
  return event.settings_of(job.tube).on_duplicate == protocol::OnDuplicate::replace ||
         event.intents.has(Intent::replace, job.tube);
}

/// The key must be kept before the job goes, or a crash could come between the two.
void check_delete(const Event& event, const storage::JobImage& job) {
  const storage::Millis time = event.settings_of(job.tube).key_ttl.value_or(storage::Millis(0));
  if (job.key.empty() || time == storage::Millis(0) ||
      job.status.state == storage::JobState::buried) {
    return;
  }
  const storage::KeptKey* kept = kept_as(event.before, job.tube, job.key);
  event.require(kept != nullptr && kept->id == job.id, "is deleted, and its key is not kept");
  event.require(kept->due > event.when.earliest + time - storage::Millis(1) &&
                    kept->due <= event.when.latest + time,
                "has its key kept for the wrong time");
  ++event.seen.keys_kept;
}

}  // namespace

void KeyRules::check(const Event& event) {
  if (std::holds_alternative<storage::KeyFreed>(event.change)) {
    return note_freeing(event);
  }
  const std::vector<Taken> taken = std::exchange(taken_, {});
  const auto* added = std::get_if<storage::JobAdded>(&event.change);
  if (added != nullptr && event.job == nullptr && !added->job.key.empty()) {
    return check_put(event, added->job, taken);
  }
  const auto* kept = std::get_if<storage::KeyKept>(&event.change);
  for (const Taken& each : taken) {
    require(kept != nullptr && each.was_kept && kept->tube == each.tube && kept->key == each.key,
            fmt::format("the key of job {} is freed for no reason", number(each.from)));
  }
  if (const auto* removed = std::get_if<storage::JobRemoved>(&event.change);
      removed != nullptr && is_a_delete(*removed)) {
    check_delete(event, event.job->image());
  }
}

void KeyRules::note_freeing(const Event& event) {
  const storage::JobId id = subject_of(event.change);
  if (event.intents.has(Intent::report, number(id))) {
    return;
  }
  // A crash within a delete leaves both the job and its kept key. They lose the key together.
  if (const storage::KeptKey* kept = event.before.kept_keys().find(id)) {
    const auto [tube, key] = kept->name();
    const bool has_job = event.job != nullptr && !event.job->key().empty();
    if (!has_job && kept->due > event.when.latest && !event.intents.has(Intent::free_key, tube)) {
      taken_.push_back({id, std::string(tube), std::string(key), true, false, true});
    }
    return;
  }
  event.require(event.job != nullptr, "has no key to free");
  const storage::JobImage job = event.job->image();
  const bool may_be_retried =
      job.status.counters.reserves > 0 || !job.attempts.empty() || job.status.counters.timeouts > 0;
  taken_.push_back({id, std::string(job.tube), std::string(job.key), false,
                    has_run_out(job.status, event.when.latest) ||
                        (spares_retries(event.settings_of(job.tube)) && may_be_retried),
                    may_be_retried});
}

void KeyRules::check_put(const Event& event, const storage::JobImage& job,
                         const std::vector<Taken>& taken) {
  event.require(job_with(event.before, job.tube, job.key) == nullptr &&
                    kept_as(event.before, job.tube, job.key) == nullptr,
                "is put under a key that is taken");
  // Whoever may take a key from a job may take the kept one of that name with it.
  const bool ignores_kept_key = job.rerun_of != storage::JobId{} || taken.size() > 1;
  for (const Taken& each : taken) {
    const bool may_take = each.yields || (each.yields_to_replace && may_replace(event, job)) ||
                          (each.was_kept && ignores_kept_key);
    event.require(may_take && each.tube == job.tube && each.key == job.key,
                  fmt::format("is a duplicate, and takes the key of job {}", number(each.from)));
    ++event.seen.keys_taken;
  }
}

bool KeyRules::may_swallow(const storage::Queue& queue, std::string_view tube, std::string_view key,
                           storage::ClientId producer) {
  if (const storage::Job* twin = job_with(queue, tube, key)) {
    const bool is_retry =
        spares_retries(queue.tubes().settings_for(tube)) && twin->status().holder == producer;
    return !is_retry && !has_run_out(twin->status(), queue.now());
  }
  const storage::KeptKey* kept = kept_as(queue, tube, key);
  return kept != nullptr && kept->due > queue.now();
}

std::string KeyRules::overdue_in(const storage::Queue& queue, storage::TimePoint time) const {
  if (!taken_.empty()) {
    return fmt::format("nothing has taken the key of job {}", number(taken_.front().from));
  }
  const auto* late = first_key_that(queue, [&](auto kept) { return kept.until <= time; });
  return late != nullptr ? fmt::format("the key of job {} is kept too long", number(late->id)) : "";
}

}  // namespace haricot::test
