#include "server/memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace haricot::server {
namespace {

constexpr int mebibyte = 1 << 20;

/// Global because a new-handler takes no argument, and atomic because any thread may call one.
std::atomic<void*> ballast = nullptr;

void drop_ballast() {
  void* block = ballast.exchange(nullptr);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  std::free(block);
}

}  // namespace

void tune_allocator() {
  // A busy queue frees and takes the same megabytes over and over. `Trimmer` gives them back.
  mallopt(M_TRIM_THRESHOLD, 4 * mebibyte);
  mallopt(M_MMAP_THRESHOLD, mebibyte);
  // Fast bins are merged all at once, which stalls every client after a long drain.
  mallopt(M_MXFAST, 0);
  std::set_new_handler(drop_ballast);
}

bool regain_ballast() {
  if (ballast.load(std::memory_order_relaxed) != nullptr) {
    return true;
  }
  void* block = std::malloc(8 * mebibyte);
  ballast = block;
  return block != nullptr;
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
