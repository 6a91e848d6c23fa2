#include "server/process/memory.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include "server/process/jemalloc.hpp"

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
      piece = jemalloc::try_allocate(mebibyte / 4);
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
      jemalloc::release(std::exchange(piece, nullptr));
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

void drop_ballast_when_out_of_memory() {
  std::set_new_handler([] {
    if (!ballast.drop()) {
      throw std::bad_alloc();
    }
  });
}

bool regain_ballast() {
  return ballast.regain();
}

}  // namespace haricot::server
