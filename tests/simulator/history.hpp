// The model. It lists the queue's changes since the last start, and how far clients have been told
// of them. A start must bring back the state after some change that is at least that far.
#pragma once

#include <functional>

#include "storage/journal.hpp"
#include "tests/simulator/finished_jobs.hpp"

namespace haricot::test {

class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void require(bool holds, const std::string& what);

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
  };

  /// Starts afresh from what a start has brought back.
  void begin(storage::Queue& queue, storage::Journal& log, storage::WallClock clock,
             const StoredBody& stored);
  /// Goes on with another process's queue, after a handover.
  void follow(storage::Queue& queue, storage::Journal& log);

  /// A reply has shown the first change to `name` that `shows` accepts. If there is none, it was
  /// before the last start.
  void acknowledge(const std::string& name, const std::function<bool(const Change&)>& shows);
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

  /// Throws `Violation` unless this is a body that a job with this id has had.
  void check_body(storage::JobId id, std::string_view body) const;

  /// Throws `Violation` unless the changes so far add up to the live queue.
  void check_changes() const;

  bool has_room(storage::Step step) const override { return log_->has_room(step); }
  storage::Admission admit(const Entry& entry) override { return log_->admit(entry); }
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

  storage::Queue* queue_ = nullptr;
  /// It follows the queue, to show each job as a batch leaves it.
  std::unique_ptr<storage::Queue> copy_;
  storage::Journal* log_ = nullptr;
  storage::WallClock clock_;

  std::map<std::string, Portrait> start_;
  storage::JobId highest_at_start_{};
  /// Their checksums, through all starts.
  std::set<std::pair<storage::JobId, std::uint32_t>> bodies_;
  std::vector<Change> changes_;
  std::vector<Acknowledgement> acknowledgements_;
};

}  // namespace haricot::test
