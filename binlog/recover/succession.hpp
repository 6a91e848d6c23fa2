// Takes a log over from the process that is writing it, without reading it. While a queue is
// copied from that process, this builds the index of what is live from where each job is said to
// be.
#pragma once

#include "binlog/recover/open.hpp"

namespace haricot::binlog {

class Succession {
 public:
  /// `queue` is empty. No job will be in a segment before `first_segment`.
  Succession(storage::Queue& queue, std::uint32_t first_segment)
      : queue_(queue), live_(first_segment) {}

  /// Applies a change to the queue. `placement` counts if that adds a job, live or finished.
  void apply(const storage::Change& change, Placement placement);
  /// Compaction has written the job again. One that has yet to be added is ignored.
  void move(storage::JobId id, Placement placement);
  void move_key(storage::JobId id, Placement placement);

  /// Once only, while the other process writes nothing. It changes no file, so that the other can
  /// still go on. The queue stays a copy.
  std::unique_ptr<Log> finish(Disk& disk, const LogImage& image, const OpenOptions& options);

 private:
  std::optional<storage::Location> count(const storage::Change& change, Placement placement);

  storage::Queue& queue_;
  LiveIndex live_;
};

}  // namespace haricot::binlog
