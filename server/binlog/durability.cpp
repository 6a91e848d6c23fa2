#include "server/binlog/durability.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {

BinlogDurability::BinlogDurability(std::unique_ptr<binlog::Log> log,
                                   std::unique_ptr<binlog::Disk> disk)
    : disk_(std::move(disk)), log_(std::move(log)) {
  static_assert(max_reads_at_once == binlog::Pager::max_tasks);
  while (log_->settings().max_disk && reads_.size() < max_reads_at_once) {
    reads_.emplace_back(*log_);
  }
  log_->pager().on_loss = log_lost_body;
  log_->pager().on_failure = [this](const std::system_error& error, storage::TimePoint now) {
    failed_reads_.warn(now, fmt::format("{}. Bodies cannot be read until that ends", error.what()));
  };
}

void log_lost_body(const storage::Job& job) {
  spdlog::error("job {} of tube {} is buried until it is given a new body or deleted: {}",
                number(job.id()), job.tube().name, job.error());
}

BlockingTask* BinlogDurability::next_read(const storage::BodyCache::AdmitRead& admit) {
  const auto idle = std::ranges::find_if(reads_, [](const Read& read) { return !read.task; });
  if (idle == reads_.end()) {
    return nullptr;
  }
  idle->task = log_->next_read(admit);
  return idle->task ? &*idle : nullptr;
}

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
          .max_disk = log_->settings().max_disk.value_or(0),
          .sync_times = &sync_times_};
}

}  // namespace haricot::server
