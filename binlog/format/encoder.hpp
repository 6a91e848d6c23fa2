// Changes to bytes, in format 2, and the room that they take.
#pragma once

#include <span>

#include "binlog/format/schema.hpp"

namespace haricot::binlog {

/// Builds the payload of one batch. It keeps its memory from batch to batch.
class Encoder {
 public:
  void clear() { out_.clear(); }
  /// What the change points to must last until the pieces have been used.
  void add(const storage::Change& change, storage::WallClock clock);
  std::span<const std::string_view> pieces() { return out_.pieces(); }

 private:
  TagWriter out_;
};

/// What a change takes in the log as a batch of its own, frame header included.
std::uint64_t stored_size(const storage::Change& change);

/// The size of a whole job is the sum of these two.
std::uint64_t size_without_status(const storage::JobImage& job);
std::uint32_t size_of_status(const storage::JobStatus& status, storage::TimePoint created);

/// With every field there, and at its longest.
inline constexpr std::uint32_t max_status_size = 100;

}  // namespace haricot::binlog
