// Empties the oldest segment by writing what is live in it again, from memory, a slice at a time.
// Going oldest first means that a removal's record outlives every copy of its job.
#pragma once

#include <functional>

#include "binlog/write/body_writer.hpp"

namespace haricot::binlog {

class Compactor {
 public:
  Compactor(const storage::Queue& queue, const Writer& writer, LiveIndex& live, Appender& appender,
            Space& space, BodyWriter& bodies)
      : queue_(queue),
        writer_(writer),
        live_(live),
        appender_(appender),
        space_(space),
        bodies_(bodies) {}

  /// Clients have written this much, and compaction must keep pace.
  void note_written(std::uint64_t bytes);

  bool has_work() const;
  void run_slice();

  std::uint64_t records_moved() const { return records_moved_; }
  void count_on_from(std::uint64_t records_moved) { records_moved_ = records_moved; }

  /// If set, it hears of each job that has been written again. It must not throw.
  std::function<void(const storage::Job&)> on_move;

 private:
  bool oldest_can_go() const { return writer_.first() < writer_.end().segment; }
  bool should_move() const;
  /// These return the work done, in bytes; 0 if there is no room to go on.
  std::uint64_t move_one();
  std::uint64_t copy_job(storage::Job& job);
  std::uint64_t copy_part(const StoredBodies::Part& stored);
  /// The record must fit.
  std::uint64_t copy(const storage::Change& whole, storage::Job* job);

  const storage::Queue& queue_;
  const Writer& writer_;
  LiveIndex& live_;
  Appender& appender_;
  Space& space_;
  BodyWriter& bodies_;

  /// A large body that is stored whole, and is now being written as parts.
  std::weak_ptr<char[]> splitting_;
  /// Bytes that compaction owes for what clients have written.
  std::uint64_t debt_ = 0;
  /// The next record to move does not fit, as when a backup is restored onto a full disk.
  bool stuck_ = false;
  std::uint64_t records_moved_ = 0;
};

}  // namespace haricot::binlog
