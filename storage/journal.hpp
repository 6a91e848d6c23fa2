// Where the queue reports its changes. They carry results, never commands, so that replaying them
// needs neither the rules nor the clock that produced them.
#pragma once

#include <cstddef>

#include "storage/job.hpp"
#include "storage/tube_image.hpp"

namespace haricot::storage {

enum class Admission : std::uint8_t {
  granted,
  /// Room is being made. Ask again when the journal has done some work.
  later,
  refused,
};

/// This base keeps nothing and always has room: it is the journal of a queue in memory.
///
/// A delay that runs out and a `touch` are not reported, since a replay reaches the same state
/// without them.
class Journal {
 public:
  virtual ~Journal() = default;

  /// Whether one more change that adds nothing lasting can be reported. Such changes cannot be
  /// refused, only put off.
  virtual bool has_room() const { return true; }

  /// Asks for room to store this job, before `job_added` or `job_rewritten`.
  virtual Admission admit(const JobImage& /*job*/) { return Admission::granted; }
  virtual Admission admit(const TubeImage& /*tube*/) { return Admission::granted; }

  virtual void job_added(Job& /*job*/) {}

  /// A ready or delayed job was handed to a worker.
  virtual void job_reserved(const Job& /*job*/) {}

  /// Its status changed in any other way.
  virtual void job_changed(const Job& /*job*/) {}

  /// Its error text changed, and perhaps its status.
  virtual void job_rewritten(Job& /*job*/, std::size_t /*old_error_size*/) {}

  virtual void job_deleted(const Job& /*job*/) {}
  virtual void tube_changed(const TubeImage& /*tube*/) {}
};

}  // namespace haricot::storage
