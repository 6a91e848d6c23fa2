// All that the engine knows of storage. It takes the queue's batches, numbers them, and says how
// far they have got. The queue never learns which kind it has.
#pragma once

#include "server/report/source.hpp"
#include "storage/body_cache.hpp"
#include "storage/journal.hpp"

namespace haricot::server {

using storage::Sequence;

inline constexpr std::size_t max_reads_at_once = 4;

/// Work that would keep the reactor waiting, such as a sync.
class BlockingTask {
 public:
  /// On any thread. If it throws, no held reply may leave, and the server must exit.
  virtual void run() = 0;
  /// Afterwards, on the engine's thread and before a later turn.
  virtual void finish(storage::Duration took) = 0;

 protected:
  ~BlockingTask() = default;
};

class Durability : public storage::Journal {
 public:
  struct Progress {
    Sequence appended = 0;
    /// Up to here, batches outlast the process.
    Sequence written = 0;
    /// The last batch for which being written is not enough, or 0 if it is for all.
    Sequence commit_point = 0;
    /// Up to here, batches are as safe as they will get.
    Sequence committed = 0;
    /// Nothing more will be written or committed. Whether the rest took effect is unknown.
    bool failed = false;
  };

  virtual Progress progress() const = 0;
  virtual bool put_is_committed(storage::JobId id) const = 0;

  /// Before any batch, whenever the clock may have been stepped.
  virtual void set_clock(storage::WallClock clock) = 0;
  /// Does a slice of its own work, such as compaction. It may append.
  virtual void maintain() = 0;
  /// Starts all that has been appended on its way.
  virtual void flush() = 0;
  /// Null if there is none to do, or one is out.
  virtual BlockingTask* next_task() = 0;
  /// The same for reading bodies back, which is done beside those tasks, and several at once.
  virtual BlockingTask* next_read(const storage::BodyCache::AdmitRead& /*admit*/) {
    return nullptr;
  }
  /// When those four next have work, if no batch comes and no task finishes.
  virtual storage::TimePoint next_deadline() const = 0;
  /// Commits all, on the calling thread. No task may be out.
  virtual void close() = 0;

  /// Whether a put of this size would be refused. It changes nothing.
  virtual bool is_too_full_for(std::uint64_t body_size) const = 0;
  /// The cause that such a refusal is put down to.
  virtual Refusal lack_of_room() const { return Refusal::disk_full; }
  virtual StorageFigures figures() const = 0;
  /// See `ReportSource::file_of`.
  virtual std::uint32_t file_of(const storage::Job& job) const = 0;
};

/// Keeps nothing, so no reply ever waits.
class MemoryDurability : public Durability {
 public:
  /// `stats` shows the segment size even without a binlog, as beanstalkd does.
  explicit MemoryDurability(std::uint32_t segment_size = 0) : segment_size_(segment_size) {}

  Progress progress() const override { return {}; }
  bool put_is_committed(storage::JobId /*id*/) const override { return true; }
  void set_clock(storage::WallClock /*clock*/) override {}
  void maintain() override {}
  void flush() override {}
  BlockingTask* next_task() override { return nullptr; }
  storage::TimePoint next_deadline() const override { return storage::never; }
  void close() override {}
  bool is_too_full_for(std::uint64_t /*body_size*/) const override { return false; }
  StorageFigures figures() const override { return {.segment_size = segment_size_}; }
  std::uint32_t file_of(const storage::Job& /*job*/) const override { return 0; }

 private:
  std::uint32_t segment_size_;
};

}  // namespace haricot::server
