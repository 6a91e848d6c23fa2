// Decides when a sync is due, and keeps the checkpoint that says how far syncs have got.
#pragma once

#include "binlog/write/appender.hpp"
#include "binlog/write/disk_task.hpp"
#include "binlog/write/settings.hpp"

namespace haricot::binlog {

class Syncer {
 public:
  Syncer(CheckpointFile file, Writer& writer, Appender& appender, const LogSettings& settings)
      : file_(std::move(file)),
        checkpoint_(file_.checkpoint()),
        writer_(writer),
        appender_(appender),
        settings_(settings) {}

  /// Under `always_sync`, replies will wait to see all that has been appended so far synced.
  void require_sync() { required_ = settings_.always_sync() ? appender_.appended() : 0; }
  /// Starts the clock for what has been written since the last sync began.
  void note_flush(storage::TimePoint now);
  /// Makes a sync due whatever the interval, and has it store the checkpoint durably.
  void pin_checkpoint(storage::TimePoint now) {
    deadline_ = std::min(deadline_, now);
    pins_checkpoint_ = true;
  }

  Sequence required() const { return required_; }
  /// These two are as of the last sync that has finished.
  Sequence synced() const { return synced_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }

  bool is_due(storage::TimePoint now) const;
  storage::TimePoint next_deadline() const { return deadline_; }

  SyncTask begin();
  void finish(const SyncTask& task);
  /// Owes the syncs that another process has left undone. The appender must have its count.
  void count_on_from(Sequence synced, Sequence required, storage::TimePoint now);

  /// While a task is out, it belongs to that task.
  CheckpointFile& file() { return file_; }
  /// Stores the checkpoint durably with this stage, in one slot. No task may be out.
  void store_stage(Checkpoint::Stage stage, std::uint32_t fingerprint);

 private:
  CheckpointFile file_;
  Checkpoint checkpoint_;
  Writer& writer_;
  Appender& appender_;
  const LogSettings& settings_;

  Sequence required_ = 0;
  /// How far the last sync that was begun reaches.
  Sequence begun_ = 0;
  Sequence synced_ = 0;
  storage::TimePoint deadline_ = storage::never;
  bool pins_checkpoint_ = false;
};

}  // namespace haricot::binlog
