// Empties the oldest segment by writing what is live in it again, a slice at a time. It copies from
// memory, so it first asks for the bodies that are not there. Going oldest first means that a
// removal's record outlives every copy of its job.
//
// A finished job stays in the log as the garbage that its put and its removal have become. So the
// history costs no writes but these: while the disk has room, compaction waits for that much more
// garbage, and copies the finished jobs that are still in the oldest segment then.
#pragma once

#include <functional>

#include "binlog/write/body_writer.hpp"
#include "binlog/write/pager.hpp"

namespace haricot::binlog {

class Compactor {
 public:
  Compactor(storage::Queue& queue, const Writer& writer, LiveIndex& live, Appender& appender,
            Space& space, BodyWriter& bodies, Pager& pager)
      : queue_(queue),
        writer_(writer),
        live_(live),
        appender_(appender),
        space_(space),
        bodies_(bodies),
        pager_(pager) {}

  /// Clients have written this much, and compaction must keep pace.
  void note_written(std::uint64_t bytes);

  bool has_work() const;
  void run_slice();

  std::uint64_t records_moved() const { return records_moved_; }
  void count_on_from(std::uint64_t records_moved) { records_moved_ = records_moved; }

  /// Of a job or a kept key that has been written again.
  struct Move {
    storage::JobId id;
    storage::Location location;
    storage::BodyAddress address;
    bool is_of_key = false;
  };
  /// It must not throw.
  std::function<void(const Move&)> on_move;

 private:
  bool oldest_can_go() const { return writer_.first() < writer_.end().segment; }
  bool should_move() const;
  bool is_wasteful(const Budget& budget) const;
  /// About how much of the log the history takes, and the disk can afford.
  std::uint64_t kept_for_history() const;
  std::uint64_t history_bytes() const;
  /// Whether a finished job may keep the oldest segment from going.
  bool rests() const;
  /// These return the work done, in bytes; 0 if there is no room to go on, or a body must be read.
  std::uint64_t move_one();
  /// For an oldest segment in which nothing is live.
  std::uint64_t move_finished();
  std::uint64_t copy_job(storage::Job& job);
  std::uint64_t copy_key(const storage::KeptKey& key);
  std::uint64_t copy_part(const StoredBodies::Part& stored);
  std::uint64_t split(storage::Job& job);
  /// The record must fit.
  std::uint64_t copy(const storage::Change& whole, storage::Job* job);

  /// Asks for this body, and for a run of those that must move next.
  void fetch_from(storage::Job& job);
  void stop_splitting();

  storage::Queue& queue_;
  const Writer& writer_;
  LiveIndex& live_;
  Appender& appender_;
  Space& space_;
  BodyWriter& bodies_;

  Pager& pager_;

  /// A large body that is stored whole, and is now being written as parts. It is held, since the
  /// cache may let go of it.
  storage::JobId splitting_{};
  storage::SharedBody split_body_;
  /// The finished job that it last found in the oldest segment.
  storage::JobId found_finished_{};

  /// Bytes that compaction owes for what clients have written.
  std::uint64_t debt_ = 0;
  /// The next record to move is being read, or does not fit, as when a backup is restored onto a
  /// full disk.
  bool stuck_ = false;
  std::uint64_t records_moved_ = 0;
};

}  // namespace haricot::binlog
