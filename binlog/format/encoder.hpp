// Changes to bytes, in format 2, and the room that they take.
#pragma once

#include <span>

#include "binlog/format/damage.hpp"
#include "binlog/format/schema.hpp"

namespace haricot::binlog {

/// Builds the payload of one batch. It keeps its memory from batch to batch.
class Encoder {
 public:
  void clear() {
    size_ = 0;
    long_texts_.clear();
  }

  /// What the change points to must last until the pieces have been used.
  void add(const storage::Change& change, storage::WallClock clock);
  /// For a job whose body is stored in parts.
  void add(const storage::JobImage& job, BodyNumber body, storage::WallClock clock);
  void add(const BodyPart& part);
  /// These two must be all of their batch; see `has_sound_head`.
  void add_with_head_checksum(const storage::JobImage& job, storage::WallClock clock);
  void add_with_head_checksum(BodyPart part);

  /// All the bytes, in order. Good until the next call of anything else.
  std::span<const std::string_view> pieces();

 private:
  TagWriter writer();
  void end_with_checksum_and(std::uint64_t key, std::string_view bytes);

  std::vector<char> buffer_;
  std::size_t size_ = 0;
  std::vector<LongText> long_texts_;
  /// Most batches are one piece.
  std::string_view whole_;
  std::vector<std::string_view> pieces_;
};

/// What a change takes in the log as a batch of its own, frame header included.
std::uint64_t stored_size(const storage::Change& change);
std::uint64_t stored_size(const BodyPart& part);

/// The most that a part takes beside its bytes, and that a job's record takes to name such a body.
inline constexpr std::uint32_t max_part_overhead = 48 + head_checksum_size;
inline constexpr std::uint32_t max_body_reference_size = 20;

/// The size of a whole job is the sum of these two, wherever its body is now.
std::uint64_t size_without_status(const storage::JobImage& job);
std::uint32_t size_of_status(const storage::JobStatus& status, storage::TimePoint created);

/// With every field at its longest. A buried job has no place in an ordered tube, and one that
/// waits has no holder.
inline constexpr std::uint32_t max_status_size = 110;
/// The same for a schedule's progress.
inline constexpr std::uint32_t max_progress_size = 96;
/// The same for the field of a group's scope.
inline constexpr std::uint32_t max_scope_size = 66;

/// What the record of a tube, a group, a schedule or the suspension may come to take.
std::uint64_t size_of_named(const storage::Change& change);

/// No less than the job's size, at little cost: its texts, and the most that all else can take.
inline std::uint64_t size_at_most(const storage::JobImage& job) {
  constexpr std::uint64_t frame_and_fields = 64 + head_checksum_size;
  constexpr std::uint64_t longest_rule = 256;
  constexpr std::uint64_t fields_of_the_past = 16;
  constexpr std::uint64_t field_of_a_lane = 4;
  constexpr std::uint64_t fields_of_two_groups = 8;
  constexpr std::uint64_t advance_of_a_schedule = 204 + max_progress_size;
  const bool has_past = !job.attempts.empty() || job.rerun_of != storage::JobId{};
  const std::uint64_t groups = job.group.size() + job.wait_for.size();
  return frame_and_fields + max_status_size + (groups > 0 ? fields_of_two_groups + groups : 0) +
         (job.advance != nullptr ? advance_of_a_schedule : 0) +
         (has_past ? fields_of_the_past + job.attempts.size() : 0) +
         (job.rule != nullptr ? longest_rule : 0) + job.tube.size() + job.key.size() +
         (job.lane.empty() ? 0 : field_of_a_lane + job.lane.size()) + job.error.size() +
         job.body_size();
}

}  // namespace haricot::binlog
