#include "storage/allocation.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

namespace haricot::storage {
namespace {

/// Copying a smaller array takes less than a millisecond.
constexpr std::size_t smallest_mapped_array = 256 * 1024;

std::atomic<std::size_t> mapped_bytes = 0;

void* note_mapping(void* pages, std::size_t growth) {
  if (pages == MAP_FAILED) {
    return nullptr;
  }
  mapped_bytes += growth;
  return pages;
}

}  // namespace

void* resize_array(void* array, std::size_t from, std::size_t to) {
  if (std::min(from, to) >= smallest_mapped_array) {
    return note_mapping(mremap(array, from, to, MREMAP_MAYMOVE), to - from);
  }
  void* moved =
      to < smallest_mapped_array
          ? ::operator new(to, std::nothrow)
          : note_mapping(
                mmap(nullptr, to, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), to);
  if (moved != nullptr) {
    std::copy_n(static_cast<const char*>(array), std::min(from, to), static_cast<char*>(moved));
    free_array(array, from);
  }
  return moved;
}

void free_array(void* array, std::size_t size) {
  if (size < smallest_mapped_array) {
    ::operator delete(array);
  } else {
    munmap(array, size);
    mapped_bytes -= size;
  }
}

std::size_t mapped_array_bytes() {
  return mapped_bytes.load(std::memory_order_relaxed);
}

}  // namespace haricot::storage
