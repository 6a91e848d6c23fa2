// Keeps what the allocator really holds within the operator's bound, and gives back what it need
// not hold. Freed blocks leave holes that only blocks of the same size can fill, so it can hold far
// more than is in use.
#pragma once

#include <future>

#include "server/process/jemalloc.hpp"
#include "storage/journal.hpp"

namespace haricot::server {

/// For the thread that makes it.
class Allocator {
 public:
  /// `limit` is `--max-memory`.
  explicit Allocator(std::uint64_t limit);

  /// Whether a block of this size can be had within the bound on resident memory. `later` means
  /// that free pages must go back first, which has been seen to.
  storage::Admission admit(std::size_t size) {
    return allocated() + size < unchecked_until_ ? storage::Admission::granted : check(size);
  }

  /// For pages that have been allocated and never written to, which do not count.
  void resize_untouched(std::uint64_t from, std::uint64_t to) { untouched_ += to - from; }

  /// For when a large request has outgrown its buffer, or has been dropped. Near the limit those
  /// pages go back at once, or they would stay resident while other requests fill their room.
  void give_back_idle_pages();

  /// Gives free pages back soon after a backlog has shrunk. `bytes` is an estimate of what is in
  /// use.
  void observe(storage::TimePoint now, std::uint64_t bytes);
  storage::TimePoint next_deadline() const { return purge_due_; }

 private:
  struct Sample {
    /// The thread's counters then.
    std::uint64_t allocated = 0;
    std::uint64_t freed = 0;
    /// See `jemalloc::Pages`.
    std::uint64_t held = 0;
    std::uint64_t idle = 0;
    /// Counted only near the bound.
    jemalloc::Holes holes;
  };

  std::uint64_t allocated() const { return counters_.allocated - untouched_; }
  storage::Admission check(std::size_t size);
  void take_sample();
  bool fits_in_holes(std::size_t size, std::uint64_t amount) const;
  void begin_purge();
  /// True if one has ended since the last call.
  bool reap_purge();

  std::uint64_t limit_;
  /// What it may hold for any block, and for one that fills a hole or with its idle pages.
  std::uint64_t soft_bound_;
  std::uint64_t hard_bound_;

  jemalloc::Counters counters_;
  std::uint64_t untouched_ = 0;
  /// A sample is slow, so none is taken while the last one shows that no bound can be near.
  std::uint64_t unchecked_until_ = 0;
  Sample sample_;

  /// It runs on a thread of its own, and takes about half a second for a gigabyte.
  std::future<void> purge_;
  std::uint64_t being_purged_ = 0;
  std::uint64_t peak_ = 0;
  storage::TimePoint purge_due_ = storage::never;
};

}  // namespace haricot::server
