#include "server/backup/backup.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

using protocol::BackupFault;
using protocol::max_backup_block;

/// A piece has one block's worth of the snapshot. The rest is room for the changes since the last
/// piece, so that a reader keeps up with many busy clients. All of it takes about 3 ms to make.
constexpr std::uint64_t blocks_per_piece = 4;

/// New jobs wait for their reader only during the last pass. Where workers keep up, each pass is
/// far shorter than the one before, so a few are enough.
constexpr int extra_passes = 3;

/// What a job that has only been put takes in the file beside its body, with a short tube name.
constexpr std::uint64_t usual_job_overhead = 32;

}  // namespace

Backup::Backup(std::uint64_t id, storage::Queue& queue, storage::WallClock clock,
               std::uint64_t max_lag)
    : id_(id),
      queue_(queue),
      clock_(clock),
      last_read_(queue.now()),
      feed_(std::in_place, queue, frames_, clock, max_lag, nullptr, extra_passes) {
  const storage::Census& census = queue.census();
  writer_.add(
      protocol::BackupHeader{id, unix_millis(), census.bytes + census.jobs * usual_job_overhead},
      piece_);
}

Result Backup::read(std::uint64_t offset) {
  last_read_ = queue_.now();
  if (!fault_ && offset == piece_offset_ + piece_.size()) {
    piece_offset_ = offset;
    try {
      make_piece();
    } catch (const std::bad_alloc&) {
      fail(BackupFault::max_memory);
    }
  }
  if (fault_ || offset != piece_offset_) {
    return fault_.value_or(BackupFault::wrong_offset);
  }
  // Tubes without settings give no bytes, and an empty piece would mean the end.
  if (piece_.empty() && !trailer_is_out_) {
    return feed_ && feed_->awaits_body() ? Pending::no_body_yet : Pending::unfinished;
  }
  return result::BackupPiece{piece_};
}

void Backup::make_piece() {
  piece_.clear();
  if (trailer_is_out_) {
    return piece_.shrink_to_fit();
  }
  if (feed_) {
    advance_snapshot(*feed_);
  }
  if (is_overrun()) {
    return fail(BackupFault::too_slow);
  }
  for (std::uint64_t blocks = 0; blocks < blocks_per_piece && !frames_.empty(); ++blocks) {
    add_block();
  }
  if (!feed_ && frames_.empty()) {
    writer_.add(trailer_, piece_);
    trailer_is_out_ = true;
  }
}

// The snapshot gets its share also while changes pile up, since only its end stops them. What a
// large body takes beyond that share is made up for in the next pieces, unless they have room.
void Backup::advance_snapshot(binlog::Feed& feed) {
  const std::uint64_t waiting = frames_.size();
  last_slice_ -= std::min(last_slice_, max_backup_block);
  if (last_slice_ >= max_backup_block && waiting >= max_backup_block) {
    return;
  }
  if (feed.fill(waiting + max_backup_block)) {
    feed_.reset();
    trailer_ = present_state();
  }
  last_slice_ = frames_.size() - std::min(frames_.size(), waiting);
}

void Backup::add_block() {
  std::string changes;
  changes.reserve(std::min(frames_.size(), max_backup_block));
  while (!frames_.empty() && changes.size() < max_backup_block) {
    const std::string_view bytes = frames_.front().substr(0, max_backup_block - changes.size());
    changes += bytes;
    frames_.consume(bytes.size());
  }
  writer_.add_changes(changes, piece_);
}

void Backup::fail(BackupFault fault) {
  fault_ = fault;
  feed_.reset();
  frames_.clear();
  std::string().swap(piece_);
  spdlog::warn("a backup has failed: {}", explanation_of(fault));
}

std::uint64_t Backup::unix_millis() const {
  return static_cast<std::uint64_t>(storage::Duration(clock_.to_wall(queue_.now())) /
                                    storage::Millis(1));
}

protocol::BackupTrailer Backup::present_state() const {
  using storage::JobState;
  const storage::Census& census = queue_.census();
  return {.ended_at = unix_millis(),
          .ready = census.in(JobState::ready),
          .delayed = census.in(JobState::delayed),
          .reserved = census.in(JobState::reserved),
          .buried = census.in(JobState::buried),
          .body_bytes = census.bytes,
          .highest_id = number(queue_.highest_id())};
}

}  // namespace haricot::server
