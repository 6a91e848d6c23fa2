// The part of `Queue` that tells duplicates by their keys.
#include "storage/queue.hpp"

namespace haricot::storage {
namespace {

/// Whether its last attempt was ended by anything but its worker's word on it. A restart and a
/// return leave no note, and the failure stays that of an earlier attempt. A note that found no
/// room passes for the same, which lets a duplicate in and loses nothing.
bool was_cut_short(const Job& job) {
  const Counters counters = job.counters();
  const std::optional<Attempt> last = attempt_log::last(job.attempts());
  if (!last) {
    return counters.reserves > 0;
  }
  const bool was_ended_by_worker = last->ending == Ending::released ||
                                   last->ending == Ending::failed || last->ending == Ending::buried;
  // After a reset, a note from before the kick may have the same number.
  const bool has_none_counted =
      job.tube().settings().reset_on_kick == true && counters.attempts == 0;
  return !was_ended_by_worker ||
         (counters.reserves > 0 && (last->number != counters.reserves || has_none_counted));
}

/// Some workers retry by putting a copy, and then deleting the job. One that has lost the job to
/// its TTR, with its connection or to a restart does the same, and its delete would leave nothing.
bool may_be_retrying(const Client& producer, const Job& job) {
  if (job.state() == JobState::reserved) {
    return job.holder() == &producer;
  }
  return was_cut_short(job) && producer.watches && producer.watches->contains(job.tube());
}

/// Such a job may have given its key to a newer change, which its retry must not undo.
bool holds_job_without_key(const Client& producer, const Tube& tube) {
  constexpr std::size_t most_looks = 64;
  const std::span<Job* const> held = producer.held.items();
  return std::ranges::any_of(held.first(std::min(held.size(), most_looks)), [&](const Job* job) {
    return &job->tube() == &tube && job->key().empty();
  });
}

}  // namespace

Job* Queue::find_keyed(std::string_view tube, std::string_view key) const {
  const Tube* found = find_tube(tube);
  return found != nullptr ? state_.jobs.find_keyed(*found, key) : nullptr;
}

Twin Queue::twin_of(const JobImage& image, const Client* producer,
                    std::optional<protocol::OnDuplicate> on_duplicate) const {
  const TubeSettings& settings = tubes().settings_for(image.tube);
  const bool is_rerun = image.rerun_of != JobId{};
  const bool replaces =
      (on_duplicate ? on_duplicate : settings.on_duplicate) == protocol::OnDuplicate::replace &&
      !is_rerun && image.status.state != JobState::buried;
  Job* job = find_keyed(image.tube, image.key);
  if (job == nullptr) {
    const KeptKey* kept = replaces || is_rerun ? nullptr : kept_keys().find(image.tube, image.key);
    return {kept != nullptr && kept->due > now_ ? kept->id : JobId{}};
  }
  const bool spares_retries = job->tube().profile->frees_keys_for_retries();
  if (job->is_expired(now_) || (replaces && job->state() == JobState::reserved) ||
      (spares_retries && producer != nullptr && may_be_retrying(*producer, *job))) {
    return {};
  }
  if (replaces && settings.key_by && producer != nullptr &&
      holds_job_without_key(*producer, job->tube())) {
    return {.keeps_key = true};
  }
  return {job->id(), replaces ? job : nullptr};
}

Verdict Queue::replace(Job& twin, const JobImage& given) {
  JobImage image = twin.image().without_body();
  image.body = given.body;
  image.shared_body = given.shared_body;
  image.advance = given.advance;
  JobStatus& status = image.status;
  status = twin.state() == JobState::buried ? after_kick_in_turn(twin) : status;
  status.priority = given.status.priority;
  status.delay = given.status.delay;
  status.at = now_ + status.delay;
  status.expires = expiry_for(twin.tube(), given.status);
  status.state =
      status.is_waiting || status.delay > Millis(0) ? JobState::delayed : JobState::ready;
  if (twin.state() != JobState::ready || status.state != JobState::ready) {
    status.place = place_in_line(twin, status);
  }
  const Verdict verdict = rewrite(twin, image);
  dispatch();
  return verdict;
}

// A tube that has vanished is made for the moment, and so passes the count to `RecentTubes`.
void Queue::count_duplicate(std::string_view tube) {
  ++state_.tubes.lease(tube)->totals.duplicates;
  ++totals_.duplicates;
}

// It is a batch of its own. A crash right after it lets a duplicate in, and loses nothing.
void Queue::take_key(Job& job) {
  if (const Job* twin = state_.jobs.find_keyed(job.tube(), job.key()); twin != &job) {
    state_.jobs.list_in_place_of_twin(job);
    free_key(twin->id());
  }
  if (const KeptKey* kept = kept_keys().find(job.tube().name, job.key())) {
    free_key(kept->id);
  }
}

void Queue::free_key(JobId id) {
  Job* job = find_job(id);
  Journal::Entry entry{KeyFreed{id}, job, kept_keys().find(id)};
  if (entry.kept_key != nullptr || (job != nullptr && !job->key().empty())) {
    journal_->append({&entry, 1});
    state_.free_key(id, job);
  }
}

// It comes before the removal, so that no crash finds the job gone and the key free. It takes less
// room than that frees, and no delete is refused for it.
void Queue::keep_key_of(const Job& job) try {
  const Millis time = job.tube().settings().key_ttl.value_or(Millis(0));
  if (job.key().empty() || time == Millis(0) || suspension().restoring()) {
    return;
  }
  if (const KeptKey* other = kept_keys().find(job.tube().name, job.key());
      other != nullptr && other->id != job.id()) {
    free_key(other->id);
  }
  keep({job.id(), job.tube().name, job.key(), now_ + time});
} catch (const std::bad_alloc&) {
  return;
}

PutResult Queue::keep_key(std::string_view tube, std::string_view key, Millis time) {
  const KeyKept kept{next(highest_id()), tube, key, now_ + time};
  const Verdict verdict = verdict_of(journal_->admit({kept}));
  if (verdict == Verdict::done) {
    if (const KeptKey* overdue = kept_keys().find(tube, key)) {
      free_key(overdue->id);
    }
    keep(kept);
  }
  return {verdict, kept.id};
}

void Queue::keep(const KeyKept& kept) {
  KeptKeys::Prepared prepared = state_.kept_keys.prepare(kept);
  Journal::Entry entry{kept, nullptr, kept_keys().find(kept.id)};
  journal_->append({&entry, 1});
  state_.kept_keys.add(std::move(prepared)).location = entry.location.value_or(Location());
  state_.jobs.note_id(kept.id);
}

}  // namespace haricot::storage
