// Gives a queue's present state as changes, a slice at a time, while the queue goes on changing.
//
// Slices show their jobs at different moments. An empty copy becomes equal to the queue if it
// applies them and all the queue's own changes since the snapshot was made: either in the order
// that both came, or the slices first.
#pragma once

#include <functional>

#include "storage/queue.hpp"

namespace haricot::storage {

/// It keeps no pointer into the queue between slices.
class Snapshot {
 public:
  /// A change is good only during the call, which must not change the queue's jobs or tubes.
  using Sink = std::function<void(const Change&)>;

  /// Each extra pass goes over the jobs that were put during the one before.
  explicit Snapshot(const Queue& queue, int extra_passes = 0)
      : last_id_(queue.highest_id()), extra_passes_(extra_passes) {}

  void leave_out_history() { gives_history_ = false; }

  /// Looks at about `steps` things, in the order of `Phase`. True when all has been given.
  /// Schedules follow the jobs, since a put that a feed leaves out may have advanced one.
  bool run(const Queue& queue, std::size_t steps, const Sink& sink);
  /// The job that its next step gives, if that gives one.
  Job* next_job(const Queue& queue) const {
    Job* job = phase_ == Phase::jobs ? queue.find_job_from(next_id_) : nullptr;
    return job != nullptr && job->id() <= last_id_ ? job : nullptr;
  }

  /// Whether a job or a kept key with this id, if there is one then, will be in a later slice.
  bool has_yet_to_reach(JobId id) const {
    return phase_ <= Phase::jobs && id != JobId{} && id >= next_id_ &&
           (id <= last_id_ || extra_passes_ > 0);
  }

 private:
  enum class Phase : std::uint8_t {
    start,
    patterns,
    tubes,
    jobs,
    keys,
    groups,
    schedules,
    history
  };

  void run_after_jobs(const Queue& queue, const Sink& sink);
  bool run_history(const Queue& queue, std::size_t steps, const Sink& sink);

  Phase phase_ = Phase::start;
  std::string last_pattern_;
  std::string last_tube_;
  JobId next_id_{};
  JobId next_key_{};
  /// Of a group, and later of a schedule.
  std::string last_name_;
  /// In the last pass, later jobs come as the queue's own changes. So producers cannot keep a
  /// snapshot from ending.
  JobId last_id_;
  int extra_passes_;
  bool gives_history_ = true;
  /// Of the finished jobs, which come by id. Later ones come as the queue's own changes.
  JobId next_finished_{};
};

}  // namespace haricot::storage
