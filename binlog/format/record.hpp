// The queue's changes as bytes. docs/log-format.md describes each record.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "binlog/format/fields.hpp"
#include "storage/job_image.hpp"
#include "storage/tube_image.hpp"

namespace haricot::binlog {

/// Turns the queue's monotonic times into nanoseconds since 1970, and back.
struct WallClock {
  /// The wall clock less the monotonic one.
  storage::Duration offset{0};

  std::int64_t to_wall(storage::TimePoint time) const {
    return (time.time_since_epoch() + offset).count();
  }

  /// Held to the years 1970 to 2191, where adding a wait cannot overflow.
  storage::TimePoint from_wall(std::int64_t wall) const {
    const storage::Duration held(std::clamp<std::int64_t>(wall, 0, 7'000'000'000'000'000'000));
    return storage::TimePoint(held - offset);
  }
};

enum class RecordType : std::uint8_t { job = 1, status, reservation, deletion, tube };

/// A record that is ready to append. Its texts and body are pointed to, not copied.
class EncodedRecord {
 public:
  EncodedRecord(const storage::JobImage& job, WallClock clock);
  EncodedRecord(storage::JobId id, const storage::JobStatus& status, WallClock clock);
  /// A reservation or a deletion.
  EncodedRecord(RecordType type, storage::JobId id);
  EncodedRecord(const storage::TubeImage& tube, WallClock clock);
  EncodedRecord(const EncodedRecord&) = delete;
  EncodedRecord& operator=(const EncodedRecord&) = delete;

  std::span<const std::string_view> pieces() const { return {pieces_.data(), piece_count_}; }

 private:
  void add(const storage::JobStatus& status, WallClock clock);
  void add(const storage::RetryRule& rule);
  void finish(std::initializer_list<std::string_view> texts);

  FieldWriter<512> fields_;
  std::array<std::string_view, 5> pieces_;
  std::size_t piece_count_ = 0;
};

/// What it takes in the log, with its frame header. A job's size does not depend on its status, so
/// a segment's live records never need more room where they move to.
std::uint64_t stored_size(const storage::JobImage& job);
std::uint64_t stored_size(const storage::TubeImage& tube);

/// A decoded record. The views in `job` point into the payload, and `job.rule` to `rule`.
struct Record {
  RecordType type{};
  /// All of it for `job`, id and status for `status`, the id for the other two.
  storage::JobImage job;
  storage::RetryRule rule;
  storage::TubeImage tube;
};

/// False if the payload is no record of this format.
bool decode(std::string_view payload, WallClock clock, Record& record);

/// Whether a stored name can be shown wherever tube names are.
bool is_printable_name(std::string_view name);

}  // namespace haricot::binlog
