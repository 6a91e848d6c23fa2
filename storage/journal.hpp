// Where a live queue sends its changes, and asks for room before it makes them.
#pragma once

#include <span>

#include "storage/change.hpp"
#include "storage/job.hpp"

namespace haricot::storage {

struct KeptKey;

enum class Admission : std::uint8_t {
  granted,
  /// Room is being made. Ask again when the journal has done some work.
  later,
  refused,
};

/// A change that cannot be refused, only put off. When room is short, the journal puts off the
/// later kinds first, so that workers can still empty the queue.
enum class Step : std::uint8_t { removal, reservation, other };

/// Counts a journal's batches from 1, afresh at each start. 0 is before the first.
using Sequence = std::uint64_t;

/// This base keeps nothing and always has room.
class Journal {
 public:
  struct Entry {
    /// An aggregate would first be filled with zeros, for all that the largest change takes.
    Entry(const std::convertible_to<Change> auto& made, const Job* of = nullptr,
          const KeptKey* of_key = nullptr)
        : change(made), job(of), kept_key(of_key) {}
    explicit Entry(const JobImage& added) : change(std::in_place_type<JobAdded>, added) {}

    Change change;
    /// The job as it is before the batch. Null for a new job, and if the change is about none.
    const Job* job = nullptr;
    /// The same for a change to a kept key.
    const KeptKey* kept_key = nullptr;
    /// The journal's answer, if the job is now stored differently. The queue keeps it with the job.
    std::optional<Location> location;
    /// With that, for a job that is added.
    BodyAddress body_address;
  };

  /// The changes of one operation. They are stored whole or not at all. Each entry has the job as
  /// it was, so those about one job must each change another part: its error, its attempts or its
  /// tube, and last its status.
  using Batch = std::span<Entry>;

  virtual ~Journal() = default;

  virtual bool has_room(Step /*step*/) const { return true; }

  /// Asks for room for a change that brings new data: a job, an error text, a job's move, a kept
  /// key or a `NamedRecord`. A journal may store a large `shared_body` a slice at a time, and say
  /// `later` until it is done. The same block must then come with each try.
  virtual Admission admit(const Entry& /*entry*/) { return Admission::granted; }

  /// The same for what the queue can do without: notes on attempts, and finished jobs. It has no
  /// effect.
  virtual bool can_spare_room(std::span<const Entry> /*batch*/) const { return true; }
  /// Whether it lacks room for so many bytes of that, and is now making it. A worker's command then
  /// waits, as it would for a step. `job` is the one that they would be added to, if any.
  virtual bool is_making_room(const Job* /*job*/, std::uint64_t /*size*/) { return false; }

  /// Whether a replay may lack this job's body when it comes to the removal. If so, the job goes
  /// into the history by a `JobArchived`.
  virtual bool keeps_body_apart(const Job& /*job*/) const { return false; }

  /// It must not throw `std::bad_alloc`, which callers take to mean that nothing happened.
  virtual void append(Batch /*batch*/) {}
};

}  // namespace haricot::storage
