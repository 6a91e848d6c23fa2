#include "storage/twin.hpp"

namespace haricot::storage {
namespace {

/// Whether its last attempt was ended by anything but its worker's word on it. A restart and a
/// return leave no note, and the failure stays that of an earlier attempt. A note that found no
/// room passes for the same, which lets a duplicate in and loses nothing.
bool last_attempt_was_cut_short(const Job& job) {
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

/// Whether a worker that no longer holds the job may still be running it. Such a worker has not
/// been told, and its `delete` removes the job whenever nobody holds that.
bool may_run_unheld(const Job& job) {
  return job.counters().timeouts > 0 ||
         (job.state() != JobState::reserved && last_attempt_was_cut_short(job));
}

/// Some workers retry by putting a copy, and then deleting the job.
bool may_be_retrying(const Client& producer, const Job& job) {
  return job.holder() == &producer ||
         (may_run_unheld(job) && producer.watches && producer.watches->contains(job.tube()));
}

/// Such a job may have given its key to a newer change, which its retry must not undo.
bool may_run_job_without_key(const Client& producer, const Tube& tube) {
  if (producer.watches && producer.watches->has_lost_a_job) {
    return true;
  }
  constexpr std::size_t most_looks = 64;
  const std::span<Job* const> held = producer.held.items();
  return std::ranges::any_of(held.first(std::min(held.size(), most_looks)), [&](const Job* job) {
    return &job->tube() == &tube && job->key().empty();
  });
}

}  // namespace

Twin twin_of(const Queue& queue, const JobImage& image, const Client* producer,
             std::optional<protocol::OnDuplicate> on_duplicate) {
  const TubeSettings& settings = queue.tubes().settings_for(image.tube);
  const bool is_rerun = image.rerun_of != JobId{};
  const bool replaces =
      (on_duplicate ? on_duplicate : settings.on_duplicate) == protocol::OnDuplicate::replace &&
      !is_rerun && image.status.state != JobState::buried;
  Job* job = queue.find_keyed(image.tube, image.key);
  if (job == nullptr) {
    const KeptKey* kept =
        replaces || is_rerun ? nullptr : queue.kept_keys().find(image.tube, image.key);
    return {kept != nullptr && kept->due > queue.now() ? kept->id : JobId{}};
  }
  const bool spares_retries = job->tube().profile->frees_keys_for_retries();
  if (job->is_expired(queue.now()) ||
      (replaces && (job->state() == JobState::reserved || may_run_unheld(*job))) ||
      (spares_retries && producer != nullptr && may_be_retrying(*producer, *job))) {
    return {};
  }
  if (replaces && settings.key_by && producer != nullptr &&
      may_run_job_without_key(*producer, job->tube())) {
    return {.keeps_key = true};
  }
  return {job->id(), replaces ? job : nullptr};
}

}  // namespace haricot::storage
