// The binlog: the queue's journal on disk. It joins the parts that append, keep room, compact, sync
// and read bodies back, and hands out their slow work as tasks. It starts no thread and reads no
// clock.
#pragma once

#include "binlog/write/compactor.hpp"
#include "binlog/write/syncer.hpp"

namespace haricot::binlog {

/// What a log goes on from.
struct LogFiles {
  CheckpointFile checkpoint_file;
  LiveIndex live;
  /// From the first segment to the last spare.
  std::vector<SegmentFile> segments;
  /// Compacted, but not yet removed.
  std::vector<SegmentFile> retired;
  /// Only in a handover. Otherwise the log ends where the checkpoint says.
  std::optional<LogProgress> progress;
  /// Of the copies of torn tails, which count toward `max_disk`.
  std::uint64_t torn_bytes = 0;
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
  /// The log reads the time from `queue`, and the jobs that compaction copies. It gives it the
  /// bodies that it reads back.
  Log(Disk& disk, storage::Queue& queue, LogSettings settings, storage::WallClock clock,
      LogFiles files);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  bool has_room(storage::Step step) const override { return space_.has_room(step); }
  /// For a job with a large shared body, each call also writes a slice of that.
  storage::Admission admit(const Entry& entry) override;
  bool can_spare_room(std::span<const Entry> batch) const override {
    return space_.can_spare(batch, queue_.now());
  }
  bool is_making_room(const storage::Job* job, std::uint64_t size) override {
    return space_.is_making_room(job, size, queue_.now());
  }
  bool keeps_body_apart(const storage::Job& job) const override {
    return job.is_paged() || live_.parts_of(job) != nullptr;
  }
  void append(Batch batch) override;

  void set_clock(storage::WallClock clock) { appender_.set_clock(clock); }
  /// Hands all that has been appended to the kernel.
  void flush();
  /// Moves a bounded amount out of the oldest segment, if that is called for. Those who were told
  /// to wait should then ask again, in their order.
  void compact();

  Sequence appended() const { return appender_.appended(); }
  Sequence written() const { return appender_.written(); }
  Sequence synced() const { return syncer_.synced(); }
  /// The last batch that replies must see synced. It stays 0 unless the log always syncs.
  Sequence sync_required() const { return syncer_.required(); }
  /// Whether all that has happened to this job before its first delivery is synced.
  bool put_is_synced(storage::JobId id) const {
    return id <= checkpoint().highest_id && last_repair_ <= synced();
  }

  /// As of the last sync that has finished.
  const Checkpoint& checkpoint() const { return syncer_.checkpoint(); }
  Position end() const { return writer_.end(); }

  const LogSettings& settings() const { return settings_; }
  LogFigures figures() const;
  const LiveIndex& index() const { return live_; }
  std::uint32_t segment_of(const storage::Job& job) const {
    return live_.segment_of(job.location());
  }
  bool is_too_full_for(std::uint64_t body_size) const { return space_.is_too_full_for(body_size); }

  /// See `Space`.
  bool is_at_limit() const { return space_.is_at_limit(); }

  /// Empty while another task is out. Pass it to `run`, on any thread, and then to `finish`.
  std::optional<DiskTask> next_task();
  void run(DiskTask& task) { binlog::run(task, disk_, syncer_.file()); }
  void finish(const DiskTask& task);

  /// The same for reads, of which up to `Pager::max_tasks` may be out. Each needs a reader to
  /// itself.
  std::optional<ReadTask> next_read(const storage::BodyCache::AdmitRead& admit);
  PieceReader make_reader() const { return {disk_, checkpoint().salt}; }
  void finish(ReadTask task) { pager_.finish(std::move(task)); }
  Pager& pager() { return pager_; }

  /// When `flush`, `compact`, `next_task` or `next_read` next has work, if no batch comes and no
  /// task finishes.
  storage::TimePoint next_deadline() const;

  // For a handover; see `Succession`

  /// See `Compactor::on_move`.
  void tell_moves_to(std::function<void(const Compactor::Move&)> listener) {
    compactor_.on_move = std::move(listener);
  }
  /// It flushes, but waits for no sync. No task but reads may be out. The log can go on all the
  /// same.
  LogImage image();

  // These do their tasks on the calling thread, for a start or a stop. No task may be out.

  /// False if there was none to do.
  bool do_one_task();
  /// Makes all durable, the checkpoint too.
  void close();
  /// Syncs, and stores the stage in the checkpoint.
  void enter_stage(Checkpoint::Stage stage, std::uint32_t fingerprint = 0);

 private:
  Disk& disk_;
  const storage::Queue& queue_;
  LogSettings settings_;
  std::uint64_t torn_bytes_;

  LiveIndex live_;
  Writer writer_;
  Appender appender_;
  Space space_;
  Syncer syncer_;
  BodyWriter bodies_;
  Pager pager_;
  Compactor compactor_;

  /// The last batch that may have changed a job that had never been reserved.
  Sequence last_repair_ = 0;
  bool task_out_ = false;
  bool last_task_was_sync_ = false;
};

}  // namespace haricot::binlog
