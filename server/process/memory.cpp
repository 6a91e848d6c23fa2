#include "server/process/memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

namespace haricot::server {
namespace {

constexpr int mebibyte = 1 << 20;

/// In pieces, so that it fits again into a heap that stragglers have cut up.
class Ballast {
 public:
  bool regain() {
    if (held_.load(std::memory_order_relaxed)) {
      return true;
    }
    const std::lock_guard lock(mutex_);
    for (void*& piece : pieces_) {
      piece = std::malloc(mebibyte / 4);
      if (piece == nullptr) {
        free_all();
        return false;
      }
    }
    held_ = true;
    return true;
  }

  /// False if there was none to drop.
  bool drop() {
    const std::lock_guard lock(mutex_);
    free_all();
    return held_.exchange(false);
  }

 private:
  void free_all() {
    for (void*& piece : pieces_) {
      std::free(std::exchange(piece, nullptr));
    }
  }

  /// Any thread may run out of memory.
  std::mutex mutex_;
  std::atomic<bool> held_ = false;
  std::array<void*, 32> pieces_{};
};

/// Global because a new-handler takes no argument.
Ballast ballast;

}  // namespace

void tune_allocator() {
  // A busy queue frees and takes the same megabytes over and over. `Trimmer` gives them back.
  mallopt(M_TRIM_THRESHOLD, 4 * mebibyte);
  mallopt(M_MMAP_THRESHOLD, mebibyte);
  // Fast bins are merged all at once, which stalls every client after a long drain.
  mallopt(M_MXFAST, 0);
  std::set_new_handler([] {
    if (!ballast.drop()) {
      throw std::bad_alloc();
    }
  });
}

bool regain_ballast() {
  return ballast.regain();
}

void Trimmer::observe(storage::TimePoint now, std::uint64_t bytes) {
  peak_ = std::max(peak_, bytes);
  if (now >= due_) {
    malloc_trim(0);
    peak_ = bytes;
    due_ = storage::never;
  } else if (due_ == storage::never &&
             peak_ - bytes > std::max<std::uint64_t>(peak_ / 4, 2 * mebibyte)) {
    due_ = now + storage::Seconds(1);
  }
}

}  // namespace haricot::server
