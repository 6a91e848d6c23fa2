#include "server/process/jemalloc.hpp"

#include <dlfcn.h>
#include <jemalloc/jemalloc.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include <fmt/format.h>

#include "storage/invariant.hpp"

// Pages go back only when `Allocator` says so, and never within a `free`. Huge pages would keep
// the gaps between those in use resident. A run of free pages may be split for a block of any size,
// or the ballast would be of no use to small ones.
const char* malloc_conf =
    "narenas:1,dirty_decay_ms:-1,oversize_threshold:0,thp:never,lg_extent_max_active_fit:63";

// The sanitizers have their own. The standard library builds the other forms on these three.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void* operator new(std::size_t size) {
  while (true) {
    if (void* block = haricot::server::jemalloc::try_allocate(size)) [[likely]] {
      return block;
    }
    const std::new_handler make_room = std::get_new_handler();
    if (make_room == nullptr) {
      throw std::bad_alloc();
    }
    make_room();
  }
}

void operator delete(void* block) noexcept {
  haricot::server::jemalloc::release(block);
}

void operator delete(void* block, std::size_t size) noexcept {
  if (block != nullptr) {
    sdallocx(block, std::max<std::size_t>(size, 1), 0);
  }
}

#endif

namespace haricot::server::jemalloc {
namespace {

template <class Value>
Value read_figure(const std::string& name) {
  Value value{};
  std::size_t size = sizeof value;
  storage::invariant(mallctl(name.c_str(), static_cast<void*>(&value), &size, nullptr, 0) == 0,
                     "jemalloc was built without statistics");
  return value;
}

// jemalloc's `malloc` takes a quarter of the instructions of its `mallocx`. It must be looked up,
// since in this program the name is the C library's.
auto find_own_malloc() {
  Dl_info library{};
  storage::invariant(dladdr(dlsym(RTLD_DEFAULT, "mallocx"), &library) != 0,
                     "jemalloc is not loaded under its usual names");
  void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  storage::invariant(handle != nullptr, "jemalloc cannot be opened where it was loaded from");
  return reinterpret_cast<void* (*)(std::size_t)>(dlsym(handle, "malloc"));
}

}  // namespace

void* try_allocate(std::size_t size) noexcept {
  static const auto own_malloc = find_own_malloc();
  return own_malloc(size);
}

void release(void* block) noexcept {
  if (block != nullptr) {
    dallocx(block, 0);
  }
}

Counters counters() {
  return {*read_figure<std::uint64_t*>("thread.allocatedp"),
          *read_figure<std::uint64_t*>("thread.deallocatedp")};
}

Pages count_pages() {
  std::uint64_t epoch = 1;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  const std::uint64_t idle =
      read_figure<std::size_t>("stats.arenas.0.pdirty") * read_figure<std::size_t>("arenas.page");
  return {read_figure<std::size_t>("stats.resident") - idle, idle};
}

Holes count_holes() {
  Holes holes;
  for (auto bin = read_figure<unsigned>("arenas.nbins"); bin-- > 0;) {
    const auto size = read_figure<std::size_t>(fmt::format("arenas.bin.{}.size", bin));
    const auto per_slab = read_figure<std::uint32_t>(fmt::format("arenas.bin.{}.nregs", bin));
    const auto slabs =
        read_figure<std::size_t>(fmt::format("stats.arenas.0.bins.{}.curslabs", bin));
    const auto used = read_figure<std::size_t>(fmt::format("stats.arenas.0.bins.{}.curregs", bin));
    holes[size] = (slabs * per_slab - used) * size;
  }
  return holes;
}

void prefault(std::size_t size) {
  const int flags = MALLOCX_ALIGN(::getpagesize()) | MALLOCX_TCACHE_NONE;
  if (void* block = size > 0 ? mallocx(size, flags) : nullptr) {
    ::madvise(block, size, MADV_POPULATE_WRITE);
    dallocx(block, MALLOCX_TCACHE_NONE);
  }
}

void flush_cache() {
  mallctl("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
}

void purge() {
  mallctl("arena.0.purge", nullptr, nullptr, nullptr, 0);
  // The buffers of TLS connections are the C library's.
  malloc_trim(0);
}

}  // namespace haricot::server::jemalloc
