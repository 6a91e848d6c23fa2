// The ids of the last jobs that workers have deleted. Laravel deletes a job before it tells of its
// failure, and that report must count also where there is no history.
#pragma once

#include <vector>

#include "storage/job_image.hpp"

namespace haricot::storage {

/// An id has one slot, and stays until another takes that. So a delete costs one store.
class RecentDeletes {
 public:
  static constexpr std::size_t slots = 16384;

  void note(JobId id, bool is_reported) {
    slots_[number(id) % slots] = tag_of(id) + (is_reported ? 1 : 0);
  }
  bool has(JobId id) const { return (slots_[number(id) % slots] & ~1U) == tag_of(id); }
  /// For an id that it has.
  bool is_reported(JobId id) const { return (slots_[number(id) % slots] & 1U) != 0; }

 private:
  static std::uint32_t tag_of(JobId id) {
    return static_cast<std::uint32_t>(number(id) / slots + 1) * 2;
  }

  /// Not inline, since a queue may be on the stack, which cannot grow once memory has run out.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(slots);
};

}  // namespace haricot::storage
