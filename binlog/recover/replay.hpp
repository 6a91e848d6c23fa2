// Applies a log's batches to a copy of the queue, and keeps the index of what they leave live.
#pragma once

#include "binlog/format/decoder.hpp"
#include "binlog/recover/reader.hpp"
#include "binlog/write/live_index.hpp"

namespace haricot::binlog {

/// Makes a stored change say what the log leaves unsaid: which delays and pauses have ended since.
/// The wall clock may also have been set back, and no wait may grow beyond its length by that.
void catch_up(storage::Change& change, storage::TimePoint now);

class Replay {
 public:
  Replay(const Disk& disk, storage::Queue& queue, LiveIndex& live, storage::WallClock clock)
      : disk_(disk), queue_(queue), live_(live), clock_(clock) {}

  /// False if the batch is malformed; then none of it is applied. Throws `Refusal` if it takes a
  /// later release to understand it.
  ///
  /// A change to a job that is not there does nothing: compaction has moved that job further on, or
  /// it has been deleted.
  bool apply(const Reader::Entry& entry);

  /// After the last batch. Removes the jobs whose bodies lack a part, and gives their ids. Only
  /// damage does that.
  std::vector<storage::JobId> finish();

  /// Those of the last batch.
  std::span<const storage::Change> changes() { return decoder_.changes(); }

 private:
  /// Without bytes if it does not fit what is known of that body.
  storage::SharedBody block_of(BodyInParts body);
  bool apply_part(const BodyPart& part, std::uint32_t segment);
  bool apply_job(BodyInParts body, std::uint32_t segment);
  void apply(storage::Change& change, std::uint32_t segment);

  const Disk& disk_;
  storage::Queue& queue_;
  LiveIndex& live_;
  storage::WallClock clock_;
  Decoder decoder_;
  /// Compaction moves a job's record and its parts separately, so they come in any order. A block
  /// is kept here until a job has it.
  std::map<BodyNumber, storage::SharedBody> unclaimed_;
};

}  // namespace haricot::binlog
