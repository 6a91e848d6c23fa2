// A large body. It has a block of its own, so that a request, a job, the log and a reply can all
// use it without a copy, and a reply can go on sending it after its job is gone.
#pragma once

#include <memory>
#include <string_view>

#include "storage/allocation.hpp"

namespace haricot::storage {

struct SharedBody {
  /// Its bytes are left unset, so a large one takes no memory until they are written.
  static SharedBody allocate(std::size_t size) {
    // The count of owners lives apart, or a weak pointer would keep the bytes too.
    return {std::make_unique_for_overwrite<char[]>(size), size};
  }

  static SharedBody copy_of(std::string_view text) {
    SharedBody body = allocate(text.size());
    text.copy(body.bytes.get(), text.size());
    return body;
  }

  /// About how much memory one of this size takes.
  static constexpr std::size_t footprint(std::size_t size) {
    constexpr std::size_t count_of_owners = 32;
    return count_of_owners + allocated_size(size);
  }

  std::string_view view() const { return {bytes.get(), size}; }

  std::shared_ptr<char[]> bytes;
  std::size_t size = 0;
};

}  // namespace haricot::storage
