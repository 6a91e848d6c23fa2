// Applies a log's batches to a copy of the queue, and keeps the index of what they leave live.
#pragma once

#include "binlog/format/decoder.hpp"
#include "binlog/recover/reader.hpp"
#include "binlog/write/live_index.hpp"

namespace haricot::binlog {

/// Makes a stored change say what the log leaves unsaid: which delays and pauses have ended since,
/// and which jobs have left the history. The wall clock may also have been set back, and no wait
/// may grow beyond its length by that.
void catch_up(storage::Change& change, storage::TimePoint now);

/// A job whose newest record has a damaged body. It is buried, as if a read had found that.
struct DamagedBody {
  storage::JobId job{};
  Position record;
};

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

  /// After that.
  std::vector<DamagedBody> bury_damaged();

  /// Those of the last batch.
  std::span<const storage::Change> changes() { return decoder_.changes(); }

 private:
  /// Null if it does not fit what is known of that body.
  StoredBodies::Body* body_named(BodyInParts named);
  /// Null in a queue that pages, where the parts stay on disk.
  const storage::SharedBody* block_of(const StoredBodies::Body& body) const;
  /// For the present batch, which ends in these bytes.
  Placement placement_of(const Reader::Entry& entry, std::string_view bytes) const;
  bool apply_part(const BodyPart& part, const Reader::Entry& entry);
  bool apply_job(BodyInParts named, std::uint32_t segment);
  void apply(storage::Change& change, const Placement& placement);

  const Disk& disk_;
  storage::Queue& queue_;
  LiveIndex& live_;
  storage::WallClock clock_;
  Decoder decoder_;
  /// Compaction moves a job's record and its parts separately, so they come in any order. A block
  /// is kept here until a job has it.
  std::map<BodyNumber, storage::SharedBody> unclaimed_;
  /// The newest records of these jobs, and of these parts by their offsets, have damaged bodies.
  std::map<storage::JobId, Position> damaged_jobs_;
  std::map<std::pair<BodyNumber, std::uint32_t>, Position> damaged_parts_;
};

}  // namespace haricot::binlog
