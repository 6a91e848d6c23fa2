// A live queue as a stream of frames: a snapshot, mixed with the changes that the queue makes
// meanwhile. Once the snapshot is over, a copy that has applied all frames so far equals the queue.
#pragma once

#include "binlog/feed/frames.hpp"
#include "binlog/format/encoder.hpp"
#include "storage/snapshot.hpp"

namespace haricot::binlog {

/// It follows the queue for as long as it exists.
class Feed final : private storage::Follower {
 public:
  /// Called ahead of a job's or a kept key's frame, with its journal's notes on it. It may add
  /// frames. A feed that has it is for a reader of the same journal, and leaves out the bodies that
  /// are on disk. Any other waits for them, and leaves out the history.
  using BeforeJob = std::function<void(storage::JobId, storage::Location, storage::BodyAddress)>;

  /// Times go through `clock`. With more than `max_lag` bytes in `frames`, it is overrun. The
  /// largest body so far is allowed on top, or one large job would be enough for that. With
  /// `extra_passes` of the snapshot, most jobs that come and go meanwhile never get into `frames`.
  Feed(storage::Queue& queue, FrameQueue& frames, storage::WallClock clock, std::uint64_t max_lag,
       BeforeJob before_job = nullptr, int extra_passes = 0);

  /// Goes on with the snapshot until `frames` has `size` bytes, or for about a millisecond. True
  /// once it is over.
  bool fill(std::uint64_t size);

  /// The last `fill` has stopped at a body that is being read.
  bool awaits_body() const { return awaits_body_; }

  /// Its reader has been too slow, or memory has run out. It has cleared `frames`, and stopped.
  bool is_overrun() const { return is_overrun_; }
  /// By the snapshot.
  std::uint64_t jobs_given() const { return jobs_given_; }

 private:
  void follow(const storage::Journal::Entry& entry) noexcept override;
  /// The location counts only for a `JobArchived` and a `KeyKept`.
  void add(const storage::Change& change, std::optional<storage::Location> at);
  void add_unless_overrun(const storage::Change& change, std::optional<storage::Location> at);
  /// False if it has had to ask for it.
  bool has_next_body();
  void add_from_snapshot(const storage::Change& change);
  void give_up() noexcept;

  storage::Queue& queue_;
  FrameQueue& frames_;
  storage::WallClock clock_;
  std::uint64_t max_lag_;
  std::size_t largest_body_ = 0;
  BeforeJob before_job_;

  Encoder encoder_;
  storage::Snapshot snapshot_;
  std::uint64_t jobs_given_ = 0;
  bool snapshot_is_over_ = false;
  bool awaits_body_ = false;
  bool is_overrun_ = false;
};

/// For a change that was decoded from a frame, and the body that came ahead of that frame, if any.
void attach_body(storage::Change& change, const storage::SharedBody& body);

}  // namespace haricot::binlog
