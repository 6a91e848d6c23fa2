// The process's dealings with the allocator: surviving its failure, and giving memory back.
#pragma once

#include "storage/time.hpp"

namespace haricot::server {

void tune_allocator();

/// The ballast is memory that is held unused, and let go when an allocation fails. Workers then
/// have room to drain the queue, while puts are refused until it can be had again.
bool regain_ballast();

/// Returns freed memory to the system soon after a backlog has shrunk.
class Trimmer {
 public:
  /// `bytes` is an estimate of what is in use.
  void observe(storage::TimePoint now, std::uint64_t bytes);
  storage::TimePoint next_deadline() const { return due_; }

 private:
  std::uint64_t peak_ = 0;
  storage::TimePoint due_ = storage::never;
};

}  // namespace haricot::server
