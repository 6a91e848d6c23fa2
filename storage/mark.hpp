// A moment in a queue's history. Held against a job, it tells whether the job has stayed in its
// state since, so that a kick or a delete can be kept to the jobs that a person has seen.
#pragma once

#include <optional>
#include <string>

#include "storage/queue.hpp"

namespace haricot::storage {

struct Mark {
  JobId last_id{};
  std::uint64_t last_stamp = 0;
  TimePoint time;
  /// Every delay that was due before this had ended. Timers may run late, so `time` cannot tell.
  TimePoint next_timer;
  /// It was made by an earlier leader of the cluster, or before a handover. Only buried jobs have
  /// the same stamps in every copy of a queue, so times must tell for the rest.
  bool is_inherited = false;

  static Mark of(const Queue& queue);

  /// Whether the job was there at the mark, and has been neither reserved nor kicked since.
  bool is_untouched(const Job& job) const {
    return job.id() <= last_id && job.state() != JobState::reserved &&
           (is_inherited ? was_last_moved_before(job) : job.stamp() <= last_stamp);
  }
  bool was_last_moved_before(const Job& job) const;

  /// For an untouched job: whether it is ready now, but was delayed at the mark. A delay that ends
  /// leaves no stamp, only the time at which it was due. If timers were late at the mark, this may
  /// also be true of a job that had just become ready, which errs toward sparing it.
  bool delay_has_ended(const Job& job) const {
    return job.state() == JobState::ready && job.delay() > Millis(0) && job.at() >= next_timer;
  }

  /// Whether it was there at the mark, and has been buried because it waited for a flushed job.
  bool was_buried_by_flush(const Job& job) const {
    return job.id() <= last_id && job.state() == JobState::buried &&
           job.status().failure == Failure::flushed;
  }

  bool has_stayed(const Job& job) const { return is_untouched(job) && !delay_has_ended(job); }
};

/// Gives clients marks as words, and reads those back. Stamps and times mean nothing to another
/// queue, nor to this one's successor after a restart, so it reads only the words that it gave.
/// A cluster's leaders share one clock, and do read each other's. So do both ends of a handover.
class Marks {
 public:
  explicit Marks(Queue& queue);

  /// For a queue that has just taken over. All that pass the same origin read each other's words.
  void inherit(std::string origin);
  const std::string& origin() const { return origin_; }
  /// For a mark that comes from the log.
  Mark adopt(Mark mark) const;

  /// No mark that has been given so far is read any more. For a restore, whose jobs would pass for
  /// having been there at such a mark.
  void revoke() { revoked_before_ = queue_.now(); }

  /// The present moment. It moves the queue's clock on, so that all that follows is later.
  std::string issue() const;

  /// Nothing for a word that comes from elsewhere, or was cut or mistyped.
  std::optional<Mark> read(std::string_view word) const;

 private:
  std::string word_for(const Mark& mark) const;

  Queue& queue_;
  /// Random. It goes into each word's checksum.
  std::string origin_;
  TimePoint revoked_before_ = TimePoint::min();
  /// Earlier marks are inherited.
  TimePoint since_ = TimePoint::min();
};

}  // namespace haricot::storage
