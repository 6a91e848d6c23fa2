// A backup's bytes to its changes, one at a time: through the blocks, the frames in those, and the
// records in those. It verifies each layer.
#pragma once

#include "binlog/feed/frames.hpp"
#include "binlog/format/decoder.hpp"
#include "protocol/backup_file.hpp"

namespace haricot::server {

class ChangeReader {
 public:
  /// A body over `max_body` is the fault `job_too_big`.
  explicit ChangeReader(std::uint64_t max_body);

  /// The next change, taking from `input` what is needed for it. It is the same one until `pop`.
  /// Null if `input` has run out, and at a fault.
  storage::Change* peek(std::string_view& input, storage::WallClock clock);
  void pop();
  /// At the end of the file, once all its changes are popped. It is a fault if more must follow.
  void finish();

  std::optional<protocol::BackupFault> fault() const;
  /// How many of the file's bytes it has taken.
  std::uint64_t offset() const { return blocks_.offset(); }
  /// What it holds of the next change, or of the present one. A large body may take many blocks.
  std::uint64_t held() const { return held_; }

 private:
  void read_frame(storage::WallClock clock);
  std::optional<protocol::BackupFault> decode(const binlog::FrameReader::Frame& frame,
                                              storage::WallClock clock);

  std::uint64_t max_body_;
  protocol::BackupReader blocks_;
  /// What is left of the present block, and of the present frame.
  std::string_view block_;
  std::span<storage::Change> changes_;
  binlog::FrameReader frames_;
  binlog::Decoder decoder_;
  storage::SharedBody body_;
  std::uint64_t held_ = 0;
  std::optional<protocol::BackupFault> fault_;
};

}  // namespace haricot::server
