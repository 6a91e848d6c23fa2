// Turns batches into frames, numbers them, and keeps the index of what they leave live.
#pragma once

#include "binlog/format/encoder.hpp"
#include "binlog/write/live_index.hpp"
#include "binlog/write/writer.hpp"

namespace haricot::binlog {

using storage::Sequence;

class Appender {
 public:
  /// It goes on in `writer` and `live`, which must outlive it. If `pages`, bodies will be read
  /// back.
  Appender(Writer& writer, LiveIndex& live, storage::WallClock clock, storage::JobId highest_id,
           bool pages)
      : writer_(writer), live_(live), clock_(clock), highest_id_(highest_id), pages_(pages) {}

  /// Records take their dates from it, so it must follow a wall clock that is stepped.
  void set_clock(storage::WallClock clock) { clock_ = clock; }

  /// Gathers those of the changes that a restart needs as one frame, and fills in the locations.
  /// Returns the frame's size, or 0 if none was needed. A job that is added with its body on disk
  /// keeps the parts that it has.
  std::uint64_t append(storage::Journal::Batch batch);
  /// Its body must be in the index.
  std::uint64_t append(const BodyPart& part);
  void append(const DamagedRange& range);

  /// Hands all that has been gathered to the kernel.
  void flush();
  /// Numbers its batches on from those of another process.
  void count_on_from(Sequence written) { appended_ = written_ = written; }

  Sequence appended() const { return appended_; }
  Sequence written() const { return written_; }
  storage::JobId highest_id() const { return highest_id_; }

 private:
  bool must_store(const storage::Change& change) const;
  /// Fills in what the encoding decides of the placement.
  void encode(const storage::Journal::Entry& entry, Placement& placement);

  Writer& writer_;
  LiveIndex& live_;
  Encoder encoder_;
  storage::WallClock clock_;
  storage::JobId highest_id_;
  bool pages_;
  Sequence appended_ = 0;
  Sequence written_ = 0;
};

}  // namespace haricot::binlog
