// A log that is being written, as data, for the process that goes on writing it. With this and the
// place of each job, that process need not read the log. The numbers are those of
// docs/handover-format.md.
#pragma once

#include "binlog/format/body_part.hpp"
#include "binlog/write/writer.hpp"
#include "storage/journal.hpp"

namespace haricot::binlog {

/// Where a job is live.
struct Placement {
  std::uint32_t segment = 0;
  /// 0 unless its body is in parts.
  BodyNumber body{};
  /// The rest matters only under `max_disk`, and only for a body that the job's own record holds.
  storage::BodyAddress address;
  bool has_head_checksum = false;

  bool operator==(const Placement&) const = default;
};

/// What `LiveIndex` cannot work out from the jobs.
struct IndexImage {
  /// Of any `NamedRecord`.
  struct Tube {
    std::string name;
    std::uint32_t segment = 0;
    std::uint64_t size = 0;

    static void fields(auto& self, auto field) {
      field(1, self.name);
      field(2, self.segment);
      field(3, self.size);
    }
  };

  struct Part {
    BodyNumber body{};
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t segment = 0;
    std::uint32_t record_size = 0;
    std::uint32_t record_offset = 0;
    std::uint32_t head = 0;
    bool has_head_checksum = false;

    static void fields(auto& self, auto field) {
      field(1, self.body);
      field(2, self.offset);
      field(3, self.size);
      field(4, self.segment);
      field(5, self.record_size);
      field(6, self.record_offset);
      field(7, self.head);
      field(8, self.has_head_checksum);
    }
  };

  std::uint32_t first_segment = 0;
  /// The size of the whole records, live or not, that start in each segment from the first on.
  std::vector<std::uint64_t> written;
  /// Both oldest first.
  std::vector<Tube> tubes;
  std::vector<Part> parts;
  BodyNumber unused_body{};

  static void fields(auto& self, auto field) {
    field(1, self.first_segment);
    field(2, self.written);
    field(3, self.tubes);
    field(4, self.parts);
    field(5, self.unused_body);
  }
};

/// How far a log has got past its checkpoint.
struct LogProgress {
  Position end;
  storage::JobId highest_id{};
  /// See `Log`.
  storage::Sequence appended = 0;
  storage::Sequence synced = 0;
  storage::Sequence sync_required = 0;
  /// Finished ones, from the checkpoint's on.
  std::uint32_t unsynced_segments = 0;
  std::uint64_t records_moved = 0;
};

struct LogImage {
  Salt salt{};
  IndexImage index;
  LogProgress progress;
  /// From the first segment to the last spare.
  std::vector<std::uint32_t> segment_sizes;
  /// Of the compacted segments that are still on the disk.
  std::vector<std::uint32_t> retired_numbers;
  std::vector<std::uint32_t> retired_sizes;
  /// See `CheckpointFile`.
  std::uint32_t free_slot = 0;
  /// See `LogFiles`.
  std::uint64_t torn_bytes = 0;

  static void fields(auto& self, auto field) {
    field(1, self.salt);
    field(2, self.index);
    field(3, self.progress.end.segment);
    field(4, self.progress.end.offset);
    field(5, self.progress.highest_id);
    field(6, self.progress.appended);
    field(7, self.progress.synced);
    field(8, self.progress.sync_required);
    field(9, self.progress.unsynced_segments);
    field(10, self.progress.records_moved);
    field(11, self.segment_sizes);
    field(12, self.retired_numbers);
    field(13, self.retired_sizes);
    field(14, self.free_slot);
    field(15, self.torn_bytes);
  }
};

}  // namespace haricot::binlog
