// Asks the processor for memory that will soon be needed.
#pragma once

#include <cstddef>

namespace haricot::storage {

/// Any address will do, since nothing is read.
inline void prefetch(const void* start, std::size_t size) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < size; offset += cache_line) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
  // Or GCC takes a function that only prefetches for one without effect, and drops its calls.
  asm volatile("");
}

}  // namespace haricot::storage
