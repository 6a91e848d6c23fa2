// The layout of a segment file: its name, its header, and the frames that carry batches.
// docs/log-format.md describes the bytes.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "binlog/disk.hpp"
#include "binlog/format/checksum.hpp"
#include "binlog/format/fields.hpp"
#include "storage/job_image.hpp"

namespace haricot::binlog {

inline constexpr std::uint32_t format_version = 2;
inline constexpr std::uint32_t min_segment_size = 4096;
inline constexpr std::uint32_t max_segment_size = 1U << 30;
inline constexpr std::uint32_t segment_header_size = 40;
inline constexpr std::uint32_t frame_header_size = 12;

/// Random for each log, and part of every frame's checksum.
enum class Salt : std::uint64_t {};

/// A place in the log. Offset 0 is in a segment that has not been begun.
struct Position {
  std::uint32_t segment = 0;
  std::uint32_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const Position&) const = default;
};

std::string segment_name(std::uint32_t number);

/// The numbers, in order, to which `name_of` gives one of `names`. A name ends in its number.
std::vector<std::uint32_t> numbers_among(const std::vector<std::string>& names,
                                         std::string (*name_of)(std::uint32_t));
std::vector<std::uint32_t> list_segments(Disk& disk);

struct SegmentHeader {
  std::uint32_t number = 0;
  std::uint32_t size = 0;
  Salt salt{};
  /// When the segment was begun.
  storage::JobId highest_id{};
};

FieldWriter<segment_header_size> encode(const SegmentHeader& header);

/// Empty if it fails its check. Throws `Refusal` if a later release wrote it.
std::optional<SegmentHeader> decode_segment_header(std::string_view bytes, const std::string& path);

/// Throws `Refusal` if `version` is one that this release cannot read.
void refuse_if_newer(std::uint32_t version, const std::string& path, std::size_t offset);

/// For something that this release must understand and does not, in a format that it reads.
Refusal written_by_newer(const std::string& path, std::size_t offset);

/// A batch is one frame. One that does not fit in the rest of a segment goes on in the next ones.
struct FrameHeader {
  std::uint32_t size = 0;
  bool continues = false;
  bool is_continued = false;
  std::uint32_t payload_checksum = 0;
};

FieldWriter<frame_header_size> encode(const FrameHeader& header, Salt salt, Position at);

/// A frame passes only in the log and at the place that it was written for.
std::optional<FrameHeader> decode_frame_header(std::string_view bytes, Salt salt, Position at);

/// Whether a frame begins at this offset, rather than in the next segment.
constexpr bool frame_fits(std::uint32_t offset, std::uint32_t segment_size) {
  return offset + frame_header_size < segment_size;
}

void write_zeros(File& file, std::uint64_t from, std::uint64_t to);

}  // namespace haricot::binlog
