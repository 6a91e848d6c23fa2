// The part of `Queue` that passes keys on, keeps them after their jobs, and replaces twins.
#include "storage/queue.hpp"

namespace haricot::storage {

Job* Queue::find_keyed(std::string_view tube, std::string_view key) const {
  const Tube* found = find_tube(tube);
  return found != nullptr ? state_.jobs.find_keyed(*found, key) : nullptr;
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
// room than that frees, and no delete is refused for it. A buried job has failed, and may be put
// again.
void Queue::keep_key_of(const Job& job) try {
  const Millis time = job.tube().settings().key_ttl.value_or(Millis(0));
  if (job.key().empty() || time == Millis(0) || job.state() == JobState::buried ||
      suspension().restoring()) {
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
