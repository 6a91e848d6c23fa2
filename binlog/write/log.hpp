// The binlog: the queue's journal on disk. It gathers records, keeps room for more, compacts, and
// decides what slow work is due. It starts no thread and reads no clock.
#pragma once

#include "binlog/recover/recovery.hpp"
#include "binlog/write/budget.hpp"
#include "binlog/write/disk_task.hpp"

namespace haricot::binlog {

struct LogSettings {
  std::uint32_t segment_size = 10U << 20;
  /// How long a record may stay unsynced. With none, only finished segments are synced.
  std::optional<storage::Millis> sync_interval = storage::Millis(50);

  /// Whether replies wait for a sync.
  bool always_sync() const { return sync_interval == storage::Millis(0); }
};

struct LogFigures {
  std::uint32_t oldest_segment = 0;
  std::uint32_t current_segment = 0;
  std::uint64_t records_written = 0;
  std::uint64_t records_moved = 0;
  std::uint64_t file_bytes = 0;
  std::uint64_t live_bytes = 0;
};

/// Any call may throw `std::system_error`. The log must then not be used again.
class Log final : public storage::Journal {
 public:
  Log(Disk& disk, storage::Queue& queue, LogSettings settings, WallClock clock,
      Recovered recovered);

  const LogSettings& settings() const { return settings_; }
  LogFigures figures() const;
  /// Whether the disk has failed to give space that a put of this size would need. It clears by
  /// itself, with no put being tried.
  bool is_too_full_for(std::uint64_t body_size) const;

  /// Records take their dates from it, so it must follow a wall clock that is stepped.
  void set_clock(WallClock clock) { clock_ = clock; }

  bool has_room() const override;
  storage::Admission admit(const storage::JobImage& job) override;
  storage::Admission admit(const storage::TubeImage& tube) override;
  void job_added(storage::Job& job) override;
  void job_reserved(const storage::Job& job) override;
  void job_changed(const storage::Job& job) override;
  void job_rewritten(storage::Job& job, std::size_t old_error_size) override;
  void job_deleted(const storage::Job& job) override;
  void tube_changed(const storage::TubeImage& tube) override;

  /// The end of the last record, and of the last one that is more than a reservation or a move.
  Position end() const { return writer_.end(); }
  Position commit_point() const { return commit_point_; }
  Position written() const { return writer_.written(); }
  Position synced() const { return checkpoint_.synced; }
  /// Every job up to this one has had its put synced.
  storage::JobId highest_synced_id() const { return checkpoint_.highest_id; }

  /// How many records have gathered since the last `flush`, which writes them.
  std::uint64_t unwritten_records() const { return records_written_ - records_flushed_; }
  void flush();

  /// Moves a bounded amount out of the oldest segment, if that is called for.
  void compact();

  /// Empty while another task is out. Pass it to `run`, on any thread, and then to `finish`.
  std::optional<DiskTask> next_task();
  void run(DiskTask& task) { binlog::run(task, disk_, checkpoint_file_); }
  void finish(const DiskTask& task);

  /// When `compact` or `next_task` next has work, if no record comes and no task finishes.
  storage::TimePoint next_deadline() const;

  // These do their tasks on the calling thread, for a start or a stop. No task may be out.

  /// False if there was none to do.
  bool do_one_task();
  /// Makes all durable, the checkpoint too.
  void close();
  /// Syncs, and stores the stage in the checkpoint.
  void enter_stage(Checkpoint::Stage stage, std::uint32_t fingerprint = 0);

 private:
  Budget room() const;
  std::uint64_t target_free(const Budget& room) const;
  storage::Admission claim(std::uint64_t size, std::uint64_t slack);

  std::uint32_t append(const EncodedRecord& record);
  void commit();
  void store(storage::Job& job, const storage::JobImage& image);
  void store(const storage::TubeImage& tube);

  bool oldest_can_go() const;
  bool may_move() const;
  /// Returns the work done, in bytes; 0 if there is no room to go on.
  std::uint64_t move_one();

  bool sync_is_due() const;
  DiskTask begin_sync();
  void sync_now();
  std::optional<DiskTask> next_housekeeping();

  Disk& disk_;
  storage::Queue& queue_;
  LogSettings settings_;
  WallClock clock_;
  /// While a task is out, it belongs to that task.
  CheckpointFile checkpoint_file_;
  /// As of the last sync that has finished.
  Checkpoint checkpoint_;
  LiveIndex live_;
  Writer writer_;
  Position commit_point_;

  /// Compacted segments, oldest first. They can go once the checkpoint has left them behind.
  std::deque<SegmentFile> retired_;
  /// Bytes that compaction owes for what clients have written.
  std::uint64_t debt_ = 0;
  /// The next record to move does not fit, as when a backup is restored onto a full disk.
  bool move_stuck_ = false;
  /// The free space that a waiting put needs.
  std::uint64_t wanted_free_ = 0;
  /// Until then the disk counts as full.
  storage::TimePoint full_until_ = storage::TimePoint::min();

  bool task_out_ = false;
  bool last_task_was_sync_ = false;
  /// How far the last sync that was begun reaches, and when the next must begin.
  Position sync_begun_;
  storage::TimePoint sync_deadline_ = storage::never;

  std::uint64_t records_written_ = 0;
  std::uint64_t records_flushed_ = 0;
  std::uint64_t records_moved_ = 0;
};

}  // namespace haricot::binlog
