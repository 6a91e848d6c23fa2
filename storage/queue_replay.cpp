// Rebuilds the queue from a journal's records.
#include "storage/queue.hpp"

namespace haricot::storage {

// The wall clock may have gone back since the record was written. No wait is allowed to grow
// beyond its full length by that.
void Queue::bring_up_to_date(JobStatus& status) {
  if (status.state == JobState::reserved) {
    status.state = JobState::ready;
    status.counters.attempts -= status.counters.attempts > 0 ? 1 : 0;
  }
  status.at =
      std::min(status.at, now_ + (status.state == JobState::delayed ? status.delay : Millis(0)));
  if (status.state == JobState::delayed && status.at <= now_) {
    status.state = JobState::ready;
  }
  status.failed_at = std::min(status.failed_at, now_);
  stamps_ = std::max(stamps_, status.burial);
}

Job& Queue::restore(JobImage image) {
  bring_up_to_date(image.status);
  image.created = std::min(image.created, now_);
  restore_highest_id(image.id);
  return adopt(image, *lease(image.tube));
}

void Queue::restore(Job& job, JobStatus status) {
  bring_up_to_date(status);
  change(job, status);
}

void Queue::restore_reservation(Job& job) {
  JobStatus status = job.status();
  status.state = JobState::ready;
  status.at = std::min(status.at, now_);
  status.burial = 0;
  ++status.counters.reserves;
  change(job, status);
}

void Queue::restore(TubeImage image) {
  image.pause.until = std::min(image.pause.until, now_ + image.pause.length);
  if (image.pause.until <= now_) {
    image.pause = {};
  }
  const TubeLease tube = lease(image.name);
  apply(*tube, std::move(image));
}

}  // namespace haricot::storage
