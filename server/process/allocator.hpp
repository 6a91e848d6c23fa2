// The allocator, jemalloc: what it really holds, and giving back what it need not. Freed blocks
// leave holes that only blocks of the same size can fill, so it can hold far more than is in use.
#pragma once

#include <future>
#include <map>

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
    return *allocated_ + size < unchecked_until_ ? storage::Admission::granted : check(size);
  }

  /// Gives free pages back soon after a backlog has shrunk. `bytes` is an estimate of what is in
  /// use.
  void observe(storage::TimePoint now, std::uint64_t bytes);
  storage::TimePoint next_deadline() const { return purge_due_; }

 private:
  struct Sample {
    /// The thread's counters then.
    std::uint64_t allocated = 0;
    std::uint64_t freed = 0;
    /// Pages that have anything in use, and pages that are free but still resident.
    std::uint64_t held = 0;
    std::uint64_t idle = 0;
    /// The free bytes within the former, by the size of block that fits. Only near the bound.
    std::map<std::size_t, std::uint64_t> holes;
  };

  storage::Admission check(std::size_t size);
  void take_sample();
  bool fits_in_holes(std::size_t size, std::uint64_t amount) const;
  void begin_purge();
  /// True if one has ended since the last call.
  bool reap_purge();

  /// What it may hold for any block, and for one that fills a hole or with its idle pages.
  std::uint64_t soft_bound_;
  std::uint64_t hard_bound_;

  /// They count all bytes that this thread has ever allocated and freed.
  const std::uint64_t* allocated_;
  const std::uint64_t* freed_;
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
