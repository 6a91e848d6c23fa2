// The reference queue's keys: where a put gets one, and what the put does if that is taken.
#pragma once

#include "storage/text/digest.hpp"
#include "tests/storage/reference_lanes.hpp"

namespace haricot::storage::reference {

struct KeptKey {
  std::string tube;
  std::string key;
  TimePoint until;
};

/// By the id of the job that had it.
using KeptKeys = std::map<std::uint64_t, KeptKey>;

/// The one that it names, or else the one that its tube's `key-by` gives it.
inline std::string key_of(const Job& job, const TubeSettings& settings) {
  if (!job.key.empty() || !settings.key_by) {
    return job.key;
  }
  return settings.key_by->text == "body" ? text::digest_of(job.body)
                                         : field_in(job.body, settings.key_by->text);
}

inline Job* job_with_key(Jobs& jobs, const std::string& tube, const std::string& key) {
  for (auto& [id, job] : jobs) {
    if (!key.empty() && job.key == key && job.tube == tube) {
      return &job;
    }
  }
  return nullptr;
}

/// 0 if the key is not kept, or its time is over.
inline std::uint64_t id_of_kept(const KeptKeys& keys, const Job& job, TimePoint now) {
  for (const auto& [id, kept] : keys) {
    if (kept.key == job.key && kept.tube == job.tube && kept.until > now) {
      return id;
    }
  }
  return 0;
}

inline bool spares_retries(const TubeSettings& settings) {
  return settings.key_by || settings.key_ttl > Millis(0);
}

inline bool may_run_unheld(const Job& job) {
  return job.counters.timeouts > 0 || (job.holder == nobody && job.was_cut_short);
}

/// Whether a put by this client may be the retry of the twin, which must not be swallowed.
inline bool may_be_retry(const Job& twin, const TubeSettings& settings, int producer,
                         const Client& client) {
  const bool may_have_held_it =
      may_run_unheld(twin) && client.is_worker && client.watched.contains(twin.tube);
  return spares_retries(settings) && (twin.holder == producer || may_have_held_it);
}

inline bool holds_keyless_job(const Jobs& jobs, const std::string& tube, int client) {
  return std::ranges::any_of(jobs, [&](const auto& entry) {
    return entry.second.holder == client && entry.second.tube == tube && entry.second.key.empty();
  });
}

}  // namespace haricot::storage::reference
