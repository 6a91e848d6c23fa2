// Owns the finished jobs. Each goes when its time is over, and the oldest when room is needed. It
// keeps no tube alive.
#pragma once

#include <map>

#include <boost/intrusive/set.hpp>

#include "storage/finished_job.hpp"
#include "storage/job_index.hpp"
#include "storage/timers.hpp"

namespace haricot::storage {

inline constexpr std::uint64_t default_max_history = 64U << 20;

struct FinishTimeOf {
  using type = TimePoint;
  type operator()(const FinishedJob& job) const { return job.finished_at(); }
};

/// A tree, since a log that has been compacted gives them in any order.
template <SetHook FinishedJob::* hook>
using FinishOrder =
    boost::intrusive::multiset<FinishedJob,
                               boost::intrusive::member_hook<FinishedJob, SetHook, hook>,
                               boost::intrusive::key_of_value<FinishTimeOf>>;

struct TubeHistory {
  std::string name;
  FinishOrder<&FinishedJob::tube_hook> jobs;
  /// See `FinishedJob::is_open_failure`.
  std::uint64_t failures = 0;
  /// No job stays longer, whatever the setting was when it finished.
  Seconds longest_keep = Seconds::max();
  /// When its oldest job goes.
  TimePoint due = never;
  std::uint32_t timer_position = not_in_heap;
};

class History {
 public:
  struct Limits {
    /// For the tubes that have no setting of their own.
    Seconds keep{0};
    std::uint64_t max_bytes = default_max_history;
    /// Of the whole queue. Neither the history nor the notes on attempts take it past this.
    std::uint64_t max_memory = INT64_MAX;
  };

  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  const Limits& limits() const { return limits_; }
  void set_limits(const Limits& limits) { limits_ = limits; }

  /// It replaces any job with that id, which the image may point into. It drops a body that is too
  /// large, or is on disk. If it throws, nothing has happened.
  FinishedJob& add(const FinishedImage& image);
  void note_rerun(JobId finished, JobId fresh);
  void remove(FinishedJob& job);
  /// The oldest go first.
  void shrink_to(std::uint64_t footprint);
  /// The same, but it stops at this job and at any open failure, and is then false.
  bool shrink_for_rerun(std::uint64_t footprint, const FinishedJob& job);
  void remove_all_of(std::string_view tube);

  /// For a setting that has changed.
  void keep_at_most(std::string_view tube, Seconds time);
  TimePoint next_due() const { return timers_.next_due(); }
  void expire(TimePoint now, std::size_t steps);

  FinishedJob* find(JobId id) const { return index_.find(id); }
  /// The job with the smallest id that is `id` or more.
  FinishedJob* find_from(JobId id) const { return index_.find_from(id); }
  /// The next job in either direction, of one tube or, without a name, of all. Null at the end.
  FinishedJob* before(TimePoint time, std::string_view tube = {});
  FinishedJob* after(TimePoint time, std::string_view tube = {});
  /// Of the newest job.
  TimePoint last_finish() const {
    return empty() ? TimePoint::min() : order_.rbegin()->finished_at();
  }

  const TubeHistory* find_tube(std::string_view name) const { return home_of(name); }
  const auto& tubes() const { return tubes_; }
  bool empty() const { return order_.empty(); }
  std::uint64_t size() const { return order_.size(); }
  std::uint64_t failures() const { return failures_; }
  /// About how much memory it takes.
  std::uint64_t footprint() const { return footprint_; }

 private:
  TubeHistory* home_of(std::string_view name) const;
  TubeHistory& need_home(std::string_view name);
  void drop_if_empty(TubeHistory& tube);
  /// These two leave the index alone.
  void link(FinishedJob& job, TubeHistory& tube);
  void unlink(FinishedJob& job);
  void count_failure(const FinishedJob& job, std::int64_t step);
  void schedule(TubeHistory& tube);

  Limits limits_;
  IdIndex<FinishedJob> index_;
  FinishOrder<&FinishedJob::order_hook> order_;
  std::map<std::string_view, std::unique_ptr<TubeHistory>> tubes_;
  /// The last that was looked up, since jobs come in runs.
  mutable TubeHistory* recent_ = nullptr;
  Timers<TubeHistory> timers_;
  std::uint64_t failures_ = 0;
  std::uint64_t footprint_ = 0;
};

}  // namespace haricot::storage
