// Keeps the log within its budget: it admits new data, and decides when a spare is made and what
// becomes of a compacted segment.
#pragma once

#include "binlog/write/budget.hpp"
#include "binlog/write/disk_task.hpp"
#include "binlog/write/live_index.hpp"
#include "binlog/write/settings.hpp"

namespace haricot::binlog {

class Space {
 public:
  /// `retired` are compacted segments that are still on the disk. `available` is the file system's
  /// free space, and `other_bytes` what the files take that are no segments.
  Space(Writer& writer, const LiveIndex& live, const LogSettings& settings,
        const std::vector<SegmentFile>& retired, std::uint64_t available, std::uint64_t other_bytes)
      : writer_(writer), live_(live), settings_(settings), other_bytes_(other_bytes) {
    for (const SegmentFile& segment : retired) {
      retire(segment);
    }
    available_ = std::min(available, room_below_limit());
  }

  Budget budget() const;
  bool has_room(storage::Step step) const;
  /// Room is given in order of asking: once an entry has been told to wait, so are all later ones,
  /// until `begin_round` or the end of a task.
  storage::Admission admit(const storage::Journal::Entry& entry, storage::TimePoint now);
  /// See `Journal::can_spare_room` and `is_making_room`.
  bool can_spare(std::span<const storage::Journal::Entry> batch, storage::TimePoint now) const;
  bool is_making_room(const storage::Job* job, std::uint64_t size, storage::TimePoint now);
  /// Garbage is being kept for the history, up to the log's present end.
  void note_history_kept() { last_with_history_ = writer_.end().segment; }

  /// How much the log may hold of the history, and stay clear of a full disk.
  std::uint64_t room_for_history(storage::TimePoint now) const;

  /// Those who wait will now ask again, in their order.
  void begin_round() { someone_waits_ = false; }

  /// Sets room aside for a large body, whose largest record has `record` bytes, and takes what it
  /// got off `missing`. Until the rest fits at once, such bodies get half of each new spare, so
  /// that they neither starve nor stop other puts.
  storage::Admission set_aside(std::uint64_t& missing, std::uint64_t record,
                               storage::TimePoint now);
  /// What was set aside is about to be written, or is not needed.
  void release(std::uint64_t size);
  /// Whether a record that room was set aside for can be written without making others wait.
  bool can_write(std::uint64_t size) const;

  /// Whether the disk has lately failed to give a spare.
  bool disk_is_full(storage::TimePoint now) const { return now < full_until_; }
  /// Whether it has failed to give space that a put of this size would need. That clears by itself,
  /// with no put being tried.
  bool is_too_full_for(std::uint64_t body_size) const;
  /// Whether it is `max_disk`, and not the disk, that has lately given no spare.
  bool is_at_limit() const { return hit_limit_ || must_shrink(); }
  /// The files take more than `max_disk`, as after that was lowered. New jobs are then refused
  /// until compaction can get below it, or they would keep the log at its size for good.
  bool must_shrink() const {
    return settings_.max_disk && live_.live_bytes() > *settings_.max_disk / 2 &&
           file_bytes() > *settings_.max_disk;
  }
  /// Whether a client is waiting for space that compaction could win back.
  bool is_pressed() const;

  /// Takes the oldest segment out of the log. Nothing may be live in it.
  void retire_oldest() { retire(writer_.drop_first()); }
  bool has_retired() const { return !retired_.empty(); }
  const std::deque<SegmentFile>& retired() const { return retired_; }
  std::uint64_t file_bytes() const;

  /// Segments below `first_needed` may go: no checkpoint that could come back asks for them.
  std::optional<DiskTask> next_task(storage::TimePoint now, std::uint32_t first_needed);
  /// To be told of every task, syncs too.
  void finish(const DiskTask& task, storage::TimePoint now);
  /// When a full disk is tried again.
  storage::TimePoint next_deadline(storage::TimePoint now) const {
    return disk_is_full(now) ? full_until_ : storage::never;
  }

 private:
  storage::Admission claim(const Budget& budget, std::uint64_t needed, storage::TimePoint now);
  /// For when the budget does not afford `needed`.
  storage::Admission ask_for_more(const Budget& budget, std::uint64_t needed,
                                  storage::TimePoint now);
  /// For a job that gets a text of this size.
  std::uint64_t needed_to_grow(const Budget& budget, const storage::Job& job,
                               std::uint64_t size) const;
  void add_spare(std::uint32_t size);
  void retire(SegmentFile segment);
  /// It counts toward the reserve: if it is recycled, that room must not have gone to jobs.
  std::uint32_t largest_retired() const { return retired_.empty() ? 0 : largest_retired_; }
  std::uint64_t growth_room() const;
  std::uint64_t room_below_limit() const;
  std::uint64_t target_free(const Budget& budget) const;
  std::uint32_t next_spare_size(const Budget& budget) const;

  Writer& writer_;
  const LiveIndex& live_;
  const LogSettings& settings_;

  /// Oldest first.
  std::deque<SegmentFile> retired_;
  /// Since there last were none.
  std::uint32_t largest_retired_ = 0;
  std::uint64_t other_bytes_;
  /// On the file system and below `max_disk`, when a spare was last made.
  std::uint64_t available_ = 0;
  /// The free space that a waiting put needs.
  std::uint64_t wanted_free_ = 0;
  bool someone_waits_ = false;
  std::uint64_t set_aside_ = 0;
  std::uint64_t largest_set_aside_ = 0;
  /// The part of the new spares that is kept for large bodies, and that they have yet to take.
  std::uint64_t share_ = 0;
  /// A large body is waiting for more.
  bool body_waits_ = false;
  bool hit_limit_ = false;
  /// The last segment in which finished jobs lie among the live ones. 0 is none.
  std::uint32_t last_with_history_ = 0;
  storage::TimePoint full_until_ = storage::TimePoint::min();
};

}  // namespace haricot::binlog
