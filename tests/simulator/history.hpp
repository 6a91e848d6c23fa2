// The model. It lists the queue's changes since the last start, and how far clients have been told
// of them. A start must bring back the state after some change that is at least that far.
#pragma once

#include <functional>

#include "storage/journal.hpp"
#include "tests/simulator/finished_jobs.hpp"
#include "tests/simulator/sequence/rules.hpp"

namespace haricot::test {

/// It stands between the queue and the log, and takes its facts from the queue alone.
class History final : public storage::Journal {
 public:
  enum class Kind : std::uint8_t { put, delivery, deletion, other };

  struct Change {
    std::string name;
    Portrait portrait;
    storage::JobId id{};
    storage::Counters counters;
    Kind kind = Kind::other;
    /// The error text of a job; the pause and `max-jobs` of a tube.
    std::string label;
    /// The next change is of the same batch, so no start may come back to this one.
    bool goes_on = false;
    /// If it is not 0, the command that made this has gone on until there were so many changes.
    std::size_t command_end = 0;
  };

  explicit History(SequenceCoverage& seen) : seen_(seen) {}

  /// For a run in which the wall clock is stepped. It must come first.
  void leave_out_times() { shows_times_ = false; }
  PortraitClock portrait_clock() const { return as_portrait_clock(clock_); }
  void step_clock(storage::WallClock clock) { clock_ = clock; }

  /// Starts afresh from what a start has brought back.
  void begin(storage::Queue& queue, storage::Journal& log, storage::WallClock clock,
             const StoredBody& stored);
  /// Goes on with another process's queue, after a handover.
  void follow(storage::Queue& queue, storage::Journal& log);

  /// A reply has shown the first change to `name` that `shows` accepts, after `since` changes.
  /// If there is none, it was before the last start.
  void acknowledge(const std::string& name, const std::function<bool(const Change&)>& shows,
                   std::size_t since = 0);
  /// Of the job's first delivery after `since` changes: that must be written, and the job's earlier
  /// changes committed.
  void acknowledge_delivery(const std::string& name, std::size_t since);
  void acknowledge_all();

  std::size_t size() const { return changes_.size(); }

  /// After a power cut, only what was committed up to this time must be there.
  void excuse_after(storage::TimePoint time);

  /// Throws `Violation` unless the recovered queue is one that the promises allow.
  void check(const storage::Queue& recovered, storage::WallClock clock,
             const StoredBody& stored) const;
  /// The same for its finished jobs. Gives how many had to be there.
  std::size_t check_finished(const storage::Queue& recovered, storage::WallClock clock) {
    return finished.check(recovered, as_portrait_clock(clock));
  }

  /// Throws `Violation` unless this is a body that a job with this id has had.
  void check_body(storage::JobId id, std::string_view body) const;

  /// Throws `Violation` unless the changes so far add up to the live queue.
  void check_changes() const;

  /// For a server at rest. Throws `Violation` if it has had room for a while, and yet has left an
  /// expiry, a wait, a key or a schedule undone.
  void check_nothing_is_overdue() const;
  const SequenceRules& rules() const { return rules_; }

  bool has_room(storage::Step step) const override;
  storage::Admission admit(const Entry& entry) override;
  bool can_spare_room(std::span<const Entry> batch) const override {
    return log_->can_spare_room(batch);
  }
  bool is_making_room(const storage::Job* job, std::uint64_t size) override {
    return log_->is_making_room(job, size);
  }
  bool keeps_body_apart(const storage::Job& job) const override {
    return log_->keeps_body_apart(job);
  }
  void append(Batch batch) override;

  FinishedJobs finished;
  Intents intents;

 private:
  enum class Promise : std::uint8_t { written, committed };

  struct Acknowledgement {
    /// How many changes it covers.
    std::size_t changes;
    Promise promise;
    storage::TimePoint time;
  };

  void note(const storage::Job& job, Kind kind);
  void note(const storage::TubeChanged& tube);
  void note_job(const Entry& last, const storage::Job& job);
  void note_key(storage::JobId id);
  void note_count(const storage::GroupChanged& group);
  void note_schedule(std::string_view name);

  PortraitClock as_portrait_clock(storage::WallClock clock) const {
    return shows_times_ ? PortraitClock(clock) : std::nullopt;
  }
  Moment moment_at(storage::TimePoint time) const;

  storage::Queue* queue_ = nullptr;
  /// It follows the queue, to show each job as a batch leaves it.
  std::unique_ptr<storage::Queue> copy_;
  storage::Journal* log_ = nullptr;
  storage::WallClock clock_;
  bool shows_times_ = true;

  SequenceRules rules_;
  SequenceCoverage& seen_;
  storage::TimePoint started_;
  /// When the log last denied room.
  mutable storage::TimePoint denied_at_;

  std::map<std::string, Portrait> start_;
  storage::JobId highest_at_start_{};
  /// Their checksums, through all starts.
  std::set<std::pair<storage::JobId, std::uint32_t>> bodies_;
  std::vector<Change> changes_;
  std::vector<Acknowledgement> acknowledgements_;
};

}  // namespace haricot::test
