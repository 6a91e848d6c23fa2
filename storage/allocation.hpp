// What the queue knows of the allocator: how much a block really takes, and how to grow an array
// without copying it.
#pragma once

#include <bit>
#include <cstddef>

namespace haricot::storage {

/// The allocator rounds a size up to a multiple of 16, and past 128 to one of four sizes between
/// two powers of two. From 16 KiB on it adds a page, within which it staggers the blocks' starts.
constexpr std::size_t allocated_size(std::size_t size) {
  const std::size_t step = size <= 128 ? 16 : std::bit_floor(size - 1) / 4;
  const std::size_t rounded = (size + step - 1) & ~(step - 1);
  return rounded < 16 * 1024 ? rounded : rounded + 4096;
}

/// Like `realloc`, and null if it fails. A large array has pages of its own, which the kernel
/// remaps where the allocator would copy them with every client waiting.
void* resize_array(void* array, std::size_t from, std::size_t to);
void free_array(void* array, std::size_t size);

/// The size of those pages in the whole process. The allocator does not know of them.
std::size_t mapped_array_bytes();

}  // namespace haricot::storage
