// Bytes to changes, from either format.
#pragma once

#include <forward_list>
#include <span>

#include "binlog/format/schema.hpp"

namespace haricot::binlog {

enum class Decoding : std::uint8_t {
  ok,
  malformed,
  /// It has an essential record or field that this release does not know.
  too_new,
};

/// The fields that few records have, where changes can point to them.
struct RareFields {
  storage::TubeSettings settings;
  storage::ScheduleAdvanced advance;
  std::string_view timing;
  std::string_view job_options;
  std::uint64_t done = 0;
};

class Decoder {
 public:
  /// For a handover. Anywhere else, a job that comes without its body is malformed.
  void allow_bodies_on_disk() { allows_bodies_on_disk_ = true; }

  /// Reads one batch. Unless that goes well, it gives no changes.
  Decoding decode(std::string_view payload, storage::WallClock clock);

  /// They point into the payload and into the decoder, and are good until the next call.
  std::span<storage::Change> changes() { return changes_; }
  /// A part of a body is a batch by itself, which has no changes.
  const std::optional<BodyPart>& part() const { return part_; }
  /// So is a job whose body is in parts. Its change has an empty body.
  const std::optional<BodyInParts>& body() const { return body_; }
  bool has_head_checksum() const { return has_head_checksum_; }

 private:
  Decoding decode_records(std::string_view payload, storage::WallClock clock);

  std::vector<storage::Change> changes_;
  std::optional<BodyPart> part_;
  std::optional<BodyInParts> body_;
  std::forward_list<RareFields> rare_;
  bool has_head_checksum_ = false;
  bool allows_bodies_on_disk_ = false;
};

}  // namespace haricot::binlog
