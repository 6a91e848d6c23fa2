// Whether a put is a duplicate. Where the queue cannot tell one from a retry, it errs toward adding
// the job.
#pragma once

#include "storage/queue.hpp"

namespace haricot::storage {

/// What has the key that a put wants.
struct Twin {
  /// 0 if the put is to add a job.
  JobId id{};
  /// Null unless the put is to replace that job.
  Job* replaced = nullptr;
  /// The job that is added is to have no key.
  bool keeps_key = false;
};

/// For an image that has a key and names its tube. `producer` may be null.
Twin twin_of(const Queue& queue, const JobImage& image, const Client* producer,
             std::optional<protocol::OnDuplicate> on_duplicate);

}  // namespace haricot::storage
