// One backup that is under way. It makes the file's bytes a piece at a time, as they are read, and
// follows the queue meanwhile, so that the file ends as the queue then is.
#pragma once

#include "binlog/feed/feed.hpp"
#include "protocol/backup_file.hpp"
#include "server/commands/result.hpp"

namespace haricot::server {

class Backup {
 public:
  /// It fails once `max_lag` bytes of changes wait to be read.
  Backup(std::uint64_t id, storage::Queue& queue, storage::WallClock clock, std::uint64_t max_lag);

  /// The piece at this offset, a fault, or a reason to ask again.
  Result read(std::uint64_t offset);
  /// Frees all that it holds. Reads then give the fault.
  void fail(protocol::BackupFault fault);

  std::uint64_t id() const { return id_; }
  /// False once it has failed, or has been read to its end.
  bool is_active() const { return !fault_ && (!trailer_is_out_ || !piece_.empty()); }
  bool is_overrun() const { return feed_ && feed_->is_overrun(); }
  storage::TimePoint last_read() const { return last_read_; }

 private:
  void make_piece();
  void advance_snapshot(binlog::Feed& feed);
  void add_block();
  std::uint64_t unix_millis() const;
  protocol::BackupTrailer present_state() const;

  std::uint64_t id_;
  const storage::Queue& queue_;
  storage::WallClock clock_;
  storage::TimePoint last_read_;

  binlog::FrameQueue frames_;
  /// Empty from the moment that the backup shows. `trailer_` then describes that moment.
  std::optional<binlog::Feed> feed_;
  /// The bytes of the snapshot's last slice, less a block for each piece since.
  std::uint64_t last_slice_ = 0;
  protocol::BackupTrailer trailer_;
  bool trailer_is_out_ = false;
  std::optional<protocol::BackupFault> fault_;

  protocol::BackupWriter writer_;
  /// The last that was made. It is kept, since its reply may have been lost.
  std::string piece_;
  std::uint64_t piece_offset_ = 0;
};

}  // namespace haricot::server
