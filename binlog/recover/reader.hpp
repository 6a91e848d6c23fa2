// Reads the records of a log in order, checking every byte. In what has been synced, it goes on
// past damage that is known to have cost no more than a job's body.
#pragma once

#include <functional>

#include "binlog/format/checkpoint.hpp"
#include "binlog/format/damage.hpp"
#include "binlog/recover/file_window.hpp"

namespace haricot::binlog {

/// Hears how many of the files are done, and how many there are.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// A place where the next record should be, and is not. Every log ends in one.
struct Flaw {
  Position at;
  std::string_view cause;
};

class Reader {
 public:
  struct Entry {
    Position start;
    /// Good until the next call.
    std::string_view payload;
    /// It ends in a body, and only that is damaged.
    bool has_damaged_body = false;
  };

  Reader(Disk& disk, const Checkpoint& checkpoint, Progress progress);

  /// Empty at a flaw.
  std::optional<Entry> next();
  const Flaw& flaw() const { return flaw_; }

  /// Moves on from a flaw to the next frame that passes its check, if there is one.
  std::optional<Position> skip_flaw();

  /// The end of the last whole record.
  Position end() const { return end_; }

  /// The size of the segment that `end()` is in.
  std::uint32_t size_at_end() const { return size_at_end_; }

  /// By the headers so far.
  storage::JobId highest_id() const { return highest_id_; }

 private:
  struct Frame {
    FrameHeader header;
    std::string_view payload;
    bool passes_checksum = true;
  };

  std::optional<Entry> next_of_any_kind();
  std::optional<Entry> read_record();
  /// Empty at a flaw. One that only fails its checksum is given, if it has been synced.
  std::optional<Frame> next_frame(bool is_within_record);
  /// Moves past the flaw if a Damage record covers it.
  bool pass_known_damage();
  /// Those from the flaw to the log's end.
  std::vector<DamagedRange> find_damage_records() const;
  /// False at a flaw in that segment's header.
  bool seek(Position to);

  bool exists(std::uint32_t segment) const;
  bool enter(std::uint32_t segment);
  std::optional<Frame> read_frame();
  /// For a place where a frame fits.
  std::optional<Frame> read_frame_here();
  std::nullopt_t stop(std::string_view cause);

  Disk& disk_;
  Checkpoint checkpoint_;
  Progress progress_;
  std::vector<std::uint32_t> segments_;
  FileWindow window_;

  Position at_;
  std::uint32_t segment_size_ = 0;
  Position end_;
  std::uint32_t size_at_end_ = 0;
  storage::JobId highest_id_{};
  Flaw flaw_;

  /// The start of the log, or a gap, may cut a record off from its beginning.
  bool may_continue_unseen_ = true;
  std::string assembled_;
  /// Looked for at the first flaw that needs them.
  std::optional<std::vector<DamagedRange>> known_damage_;
};

}  // namespace haricot::binlog
