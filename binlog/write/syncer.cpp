#include "binlog/write/syncer.hpp"

#include <utility>

namespace haricot::binlog {

void Syncer::note_flush(storage::TimePoint now) {
  if (deadline_ == storage::never && appender_.appended() > begun_ && settings_.sync_interval) {
    // Under `always_sync` this is for reservations and copies, which no reply waits to see synced.
    const storage::Duration interval =
        settings_.always_sync() ? default_sync_interval : *settings_.sync_interval;
    // The last fifth of the interval is left for the sync itself.
    deadline_ = now + interval / 5 * 4;
  }
}

bool Syncer::is_due(storage::TimePoint now) const {
  // A compacted segment cannot go until a checkpoint has left it behind.
  const bool first_has_moved = writer_.first() != checkpoint_.first_segment;
  return required_ > begun_ || now >= deadline_ || writer_.backlog() > 0 || first_has_moved;
}

SyncTask Syncer::begin() {
  appender_.flush();
  Checkpoint next = checkpoint_;
  next.first_segment = writer_.first();
  next.synced = writer_.end();
  next.highest_id = appender_.highest_id();
  begun_ = appender_.appended();
  deadline_ = storage::never;
  return {writer_.take_unsynced(), next, std::exchange(pins_checkpoint_, false)};
}

void Syncer::finish(const SyncTask& task) {
  checkpoint_ = task.checkpoint;
  synced_ = begun_;
}

// That process's clock was running for what it has left, so the sync cannot wait for a new one. And
// it may have had another interval than this one.
void Syncer::count_on_from(Sequence synced, Sequence required, storage::TimePoint now) {
  begun_ = synced_ = synced;
  required_ = required;
  if (appender_.appended() > synced) {
    deadline_ = now;
  }
  if (required == 0) {
    require_sync();
  }
}

void Syncer::store_stage(Checkpoint::Stage stage, std::uint32_t fingerprint) {
  checkpoint_.stage = stage;
  checkpoint_.fingerprint = fingerprint;
  file_.write_durably(checkpoint_);
}

}  // namespace haricot::binlog
