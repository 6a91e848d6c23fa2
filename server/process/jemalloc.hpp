// `new` and `delete` use jemalloc. This sets it up, and asks it what it holds.
//
// `malloc` stays the C library's, which is linked first. As `malloc`, jemalloc deadlocks at its
// start with a preloaded library that allocates, such as libfaketime.
#pragma once

#include <cstdint>
#include <map>

namespace haricot::server::jemalloc {

/// Null if it fails. Unlike `new`, it calls no new-handler.
void* try_allocate(std::size_t size) noexcept;
void release(void* block) noexcept;

/// They count all bytes that one thread has ever allocated and freed.
struct Counters {
  const std::uint64_t& allocated;
  const std::uint64_t& freed;
};

/// Of the calling thread.
Counters counters();

/// In bytes.
struct Pages {
  /// Those that have anything in use.
  std::uint64_t held = 0;
  /// Those that are free, but still resident.
  std::uint64_t idle = 0;
};

/// It takes some tens of microseconds.
Pages count_pages();

/// The free bytes within held pages, by the size of block that fits there.
using Holes = std::map<std::size_t, std::uint64_t>;

/// As of the last `count_pages`.
Holes count_holes();

/// Makes so many bytes of idle pages resident, for the next blocks to be cut from. Pages cost half
/// as much that way as when each is faulted in by its first use.
void prefault(std::size_t size);

/// Frees the blocks that the calling thread has kept at hand.
void flush_cache();

/// Gives the idle pages back to the system, while other threads go on allocating.
void purge();

}  // namespace haricot::server::jemalloc
