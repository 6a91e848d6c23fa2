// Brings back the bodies that the queue's cache and compaction ask for: it gathers them into tasks,
// and hands the results to the queue. A body that cannot be read is given up for lost.
#pragma once

#include "binlog/write/read_task.hpp"
#include "binlog/write/space.hpp"
#include "binlog/write/syncer.hpp"

namespace haricot::binlog {

/// The error text of a job whose body is lost.
std::string loss_text(Position record, std::string_view flaw);

class Pager {
 public:
  static constexpr std::size_t max_tasks = 4;

  Pager(storage::Queue& queue, const Writer& writer, const LiveIndex& live, Appender& appender,
        const Space& space, Syncer& syncer)
      : queue_(queue),
        writer_(writer),
        live_(live),
        appender_(appender),
        space_(space),
        syncer_(syncer) {}

  /// Empty if there is nothing to read, or no room for it. All that has been appended must have
  /// been flushed before the task runs.
  std::optional<ReadTask> next_task(const storage::BodyCache::AdmitRead& admit);
  void finish(ReadTask task);
  /// Buries some of the jobs whose bodies have been found lost, if there is room to store that.
  void bury_lost();
  /// When `next_task` or `bury_lost` next has work, if no task finishes.
  storage::TimePoint next_deadline() const;

  /// For compaction: the bytes of a part of a body that is on disk. If they are not there yet, it
  /// asks for them and gives nothing.
  std::optional<storage::SharedBody> take_part(const StoredBodies::Part& part);

  /// If set, they hear of each job that is buried, and of each task that must be tried again.
  std::function<void(const storage::Job&)> on_loss;
  std::function<void(const std::system_error&, storage::TimePoint now)> on_failure;

 private:
  struct Loss {
    storage::JobId job{};
    /// As the read found them.
    std::vector<PieceRead> flawed;
    storage::SharedBody block;
  };

  struct StagedPart {
    storage::JobId job{};
    Piece piece;
    /// It has no bytes until a task takes it.
    storage::SharedBody block;
    bool is_read = false;
  };

  bool has_slot(bool is_planned) const;
  bool wants_part() const { return part_ && !part_->block.bytes; }
  void gather(ReadTask& task, const storage::BodyCache::AdmitRead& admit);
  void add_body(ReadTask& task, const storage::BodyCache::Read& read);
  void add_part(ReadTask& task);
  void finish(const ReadTask::Target& target, std::span<const PieceRead> reads, bool has_failed);
  /// Makes the cache or compaction ask again for what was read into this block, if it still waits.
  void give_back(storage::JobId id, const storage::SharedBody& block);
  /// Drops the flaws in records that the job no longer needs. False if none is left.
  bool still_holds(Loss& loss) const;
  bool has_room_for(const Loss& loss) const;
  void store_progress_that_came_with(storage::JobId job);

  storage::Queue& queue_;
  const Writer& writer_;
  const LiveIndex& live_;
  Appender& appender_;
  const Space& space_;
  Syncer& syncer_;

  std::size_t tasks_out_ = 0;
  std::size_t planned_out_ = 0;
  std::optional<StagedPart> part_;
  std::list<Loss> losses_;
  /// After a try that found no room in memory, and after a task that has failed.
  storage::TimePoint retry_at_ = storage::TimePoint::min();
  storage::TimePoint paused_until_ = storage::TimePoint::min();
};

}  // namespace haricot::binlog
