#include "server/binlog/durability.hpp"

namespace haricot::server {

BlockingTask* BinlogDurability::next_task() {
  std::optional<binlog::DiskTask> task = log_->next_task();
  if (!task) {
    return nullptr;
  }
  task_ = std::move(*task);
  return this;
}

void BinlogDurability::finish(storage::Duration took) {
  if (std::holds_alternative<binlog::SyncTask>(task_)) {
    sync_times_.add(took);
  }
  log_->finish(task_);
}

StorageFigures BinlogDurability::figures() const {
  const binlog::LogFigures log = log_->figures();
  return {.has_binlog = true,
          .segment_size = log_->settings().segment_size,
          .oldest_segment = log.oldest_segment,
          .current_segment = log.current_segment,
          .records_written = log.records_written,
          .records_moved = log.records_moved,
          .file_bytes = log.file_bytes,
          .live_bytes = log.live_bytes,
          .sync_times = &sync_times_};
}

}  // namespace haricot::server
