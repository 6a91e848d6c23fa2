// Changes many jobs, a slice at a time, so that other clients get their turns.
#pragma once

#include "protocol/options.hpp"
#include "storage/scan.hpp"

namespace haricot::storage {

/// It acts on the jobs that were in its states at a mark, and have stayed in them. It keeps no
/// pointer into the queue between slices. No job is due a second time, so another sweep with the
/// same plan and mark can go on from the start.
class Sweep {
 public:
  /// The values are stored. `rerun` is for finished jobs.
  enum class Action : std::uint8_t { kick, flush, move, set, rerun };

  struct Plan {
    Action action;
    /// A tube's name or `*`, and then any of the command's filter, `to`, `pri` and `within`. They
    /// are one text, so that a release that does not know an option finds no such tube, and does
    /// nothing.
    std::string scope;
    /// Taken in this order. Never `reserved`.
    std::vector<JobState> states;
    std::uint64_t limit = UINT64_MAX;
    /// See `Selection`.
    std::optional<Millis> older_than;
  };

  /// What keeps it from going on, for now or for good.
  enum class Obstacle : std::uint8_t {
    none,
    room,
    memory,
    body,
    max_jobs,
    draining,
    max_tubes,
    max_bytes
  };

  struct Outcome {
    static constexpr std::size_t max_listed = 100;

    std::uint64_t count = 0;
    /// Why it has ended early.
    Obstacle stopped = Obstacle::none;
    /// Jobs that it has had to leave.
    std::uint64_t no_body = 0;
    std::uint64_t key_taken = 0;
    /// The first of those last, with their keys.
    std::vector<std::pair<JobId, std::string>> listed;
  };

  /// The server's limits.
  struct Limits {
    /// Whether a block of this size fits in memory. It may drop finished jobs, but not `rerun`.
    std::function<Admission(std::size_t size, const FinishedJob* rerun)> admit;
    std::optional<std::size_t> max_tubes;
  };

  /// With a `count`, it goes on from another that had got so far.
  Sweep(const Plan& plan, const Mark& mark, std::uint64_t count = 0);
  /// Its mark is the present moment.
  Sweep(const Plan& plan, const Queue& queue) : Sweep(plan, Mark::of(queue)) {}

  /// Works on about `steps` jobs, or until it meets an obstacle. True when it has ended.
  bool run(Queue& queue, std::size_t steps, const Limits& limits = {});

  /// After a `run` that has not ended it.
  Obstacle waits_for() const { return waits_for_; }

  const Plan& plan() const { return plan_; }
  const Mark& mark() const { return scan_.selection().mark; }
  Action action() const { return plan_.action; }
  std::uint64_t count() const { return outcome_.count; }
  Outcome take_outcome() { return std::move(outcome_); }

 private:
  Sweep(const Plan& plan, const Mark& mark, const protocol::Options& options);

  bool has_ended() const { return count() >= plan_.limit || outcome_.stopped != Obstacle::none; }
  bool is_due(const Candidate& candidate) const;
  bool needs_body(const Queue& queue, const Candidate& candidate) const;
  /// Takes jobs from the front of their lines. It gives nothing once one there must stay.
  std::optional<bool> run_from_front(Queue& queue, std::size_t steps, const Limits& limits);

  /// False if the job must wait, or the sweep has been stopped.
  bool act(Queue& queue, const Candidate& candidate, const Limits& limits);
  bool flush(Queue& queue, Job& job);
  bool move(Queue& queue, Job& job);
  bool rerun(Queue& queue, const FinishedJob& finished, const Limits& limits);
  bool key_is_taken(const Queue& queue, std::string_view tube, JobId id, std::string_view key);
  /// These note any obstacle. The first counts a job that is done.
  bool succeeded(Verdict verdict);
  bool has_memory(std::size_t size, const Limits& limits, const FinishedJob* rerun = nullptr);
  bool has_memory_for_details(const Job& job, const Limits& limits);

  Plan plan_;
  std::string to_;
  Priority priority_;
  Scan scan_;
  bool takes_from_front_;
  Outcome outcome_;
  Obstacle waits_for_ = Obstacle::none;
  std::uint64_t bytes_flushed_ = 0;
  /// In this slice, of the jobs that wait for those that it flushes.
  std::size_t burials_left_ = 0;

  /// A copy of the large body that is being put again. Each try must have the same block.
  JobId copied_job_{};
  SharedBody copied_body_;
};

}  // namespace haricot::storage
