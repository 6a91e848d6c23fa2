// The binlog as the engine's storage.
#pragma once

#include "binlog/write/log.hpp"
#include "server/engine/durability.hpp"

namespace haricot::server {

void log_lost_body(const storage::Job& job);

class BinlogDurability final : public Durability, private BlockingTask {
 public:
  /// `disk` is what the log was opened on, if this is to own it.
  explicit BinlogDurability(std::unique_ptr<binlog::Log> log,
                            std::unique_ptr<binlog::Disk> disk = nullptr);

  const binlog::Log& log() const { return *log_; }
  binlog::Log& log() { return *log_; }
  storage::Histogram& sync_times() { return sync_times_; }

  bool has_room(storage::Step step) const override { return log_->has_room(step); }
  storage::Admission admit(const Entry& entry) override { return log_->admit(entry); }
  bool can_spare_room(std::span<const Entry> batch) const override {
    return log_->can_spare_room(batch);
  }
  bool is_making_room(const storage::Job* job, std::uint64_t size) override {
    return log_->is_making_room(job, size);
  }
  bool keeps_body_apart(const storage::Job& job) const override {
    return log_->keeps_body_apart(job);
  }
  void append(Batch batch) override { log_->append(batch); }

  /// It never reports a failure: a write or sync that fails throws, and ends the server.
  Progress progress() const override {
    return {log_->appended(), log_->written(), log_->sync_required(), log_->synced()};
  }
  bool put_is_committed(storage::JobId id) const override { return log_->put_is_synced(id); }

  void set_clock(storage::WallClock clock) override { log_->set_clock(clock); }
  void maintain() override { log_->compact(); }
  void flush() override { log_->flush(); }
  BlockingTask* next_task() override;
  BlockingTask* next_read(const storage::BodyCache::AdmitRead& admit) override;
  storage::TimePoint next_deadline() const override { return log_->next_deadline(); }
  void close() override { log_->close(); }

  bool is_too_full_for(std::uint64_t body_size) const override {
    return log_->is_too_full_for(body_size);
  }
  Refusal lack_of_room() const override {
    return log_->is_at_limit() ? Refusal::max_disk : Refusal::disk_full;
  }
  StorageFigures figures() const override;
  std::uint32_t file_of(const storage::Job& job) const override { return log_->segment_of(job); }

 private:
  /// One of the reads that may be out at once.
  class Read final : public BlockingTask {
   public:
    explicit Read(binlog::Log& log) : log_(log), reader_(log.make_reader()) {}

    void run() override { task.value().run(reader_); }
    void finish(storage::Duration /*took*/) override {
      log_.finish(std::exchange(task, std::nullopt).value());
    }

    /// Empty while it is not out.
    std::optional<binlog::ReadTask> task;

   private:
    binlog::Log& log_;
    binlog::PieceReader reader_;
  };

  void run() override { log_->run(task_); }
  void finish(storage::Duration took) override;

  std::unique_ptr<binlog::Disk> disk_;
  std::unique_ptr<binlog::Log> log_;
  /// The one that is out, or was last.
  binlog::DiskTask task_;
  storage::Histogram sync_times_;
  std::list<Read> reads_;
  Throttle failed_reads_;
};

}  // namespace haricot::server
