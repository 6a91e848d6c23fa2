#include "binlog/format/segment.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace haricot::binlog {
namespace {

/// "HARICOTS" in the file.
constexpr std::uint64_t segment_magic = 0x53544f4349524148;

constexpr std::uint32_t continues_bit = 1U << 30;
constexpr std::uint32_t is_continued_bit = 1U << 31;

std::uint32_t frame_checksum(std::uint32_t word, std::uint32_t payload_checksum, Salt salt,
                             Position at) {
  // In words of the size that they are read in, which the processor can pass on at once.
  const auto pair = [](std::uint64_t first, std::uint64_t second) { return first | second << 32; };
  FieldWriter<24> fields;
  fields.add(static_cast<std::uint64_t>(salt), pair(at.segment, at.offset),
             pair(word, payload_checksum));
  return checksum(fields.bytes());
}

}  // namespace

std::string segment_name(std::uint32_t number) {
  return fmt::format("haricot.{:08}", number);
}

std::vector<std::uint32_t> numbers_among(const std::vector<std::string>& names,
                                         std::string (*name_of)(std::uint32_t)) {
  std::vector<std::uint32_t> numbers;
  for (const std::string& name : names) {
    std::uint32_t number = 0;
    std::from_chars(name.data() + (name.rfind('.') + 1), name.data() + name.size(), number);
    if (name == name_of(number)) {
      numbers.push_back(number);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

std::vector<std::uint32_t> list_segments(Disk& disk) {
  return numbers_among(disk.list("."), segment_name);
}

FieldWriter<segment_header_size> encode(const SegmentHeader& header) {
  FieldWriter<segment_header_size> fields;
  fields.add(segment_magic, format_version, header.number, header.size,
             static_cast<std::uint64_t>(header.salt), number(header.highest_id));
  fields.add(checksum(fields.bytes()));
  return fields;
}

std::optional<SegmentHeader> decode_segment_header(std::string_view bytes,
                                                   const std::string& path) {
  FieldReader fields(bytes);
  if (fields.take<std::uint64_t>() != segment_magic) {
    return std::nullopt;
  }
  const auto version = fields.take<std::uint32_t>();
  const SegmentHeader header{fields.take<std::uint32_t>(), fields.take<std::uint32_t>(),
                             Salt{fields.take<std::uint64_t>()},
                             storage::JobId{fields.take<std::uint64_t>()}};
  fields.require(fields.take<std::uint32_t>() ==
                 checksum(bytes.substr(0, segment_header_size - 4)));
  if (!fields.ok()) {
    return std::nullopt;
  }
  refuse_if_newer(version, path, 8);
  const bool sane = header.size >= min_segment_size && header.size <= max_segment_size;
  return sane ? std::optional(header) : std::nullopt;
}

void refuse_if_newer(std::uint32_t version, const std::string& path, std::size_t offset) {
  if (version > format_version) {
    throw Refusal(fmt::format(
        "{}, offset {}: format version {} is newer than the {} that this haricotd reads. Run the "
        "release that wrote it, or a later one",
        path, offset, version, format_version));
  }
}

Refusal written_by_newer(const std::string& path, std::size_t offset) {
  return Refusal(fmt::format(
      "{}, offset {}: a newer Haricot wrote this log, and stored something that this one does not "
      "understand. No file was changed. Run the release that wrote it, or a later one",
      path, offset));
}

FieldWriter<frame_header_size> encode(const FrameHeader& header, Salt salt, Position at) {
  const std::uint32_t word = header.size | (header.continues ? continues_bit : 0) |
                             (header.is_continued ? is_continued_bit : 0);
  FieldWriter<frame_header_size> fields;
  fields.add(word, header.payload_checksum,
             frame_checksum(word, header.payload_checksum, salt, at));
  return fields;
}

std::optional<FrameHeader> decode_frame_header(std::string_view bytes, Salt salt, Position at) {
  FieldReader fields(bytes);
  const auto word = fields.take<std::uint32_t>();
  const FrameHeader header{word & (continues_bit - 1), (word & continues_bit) != 0,
                           (word & is_continued_bit) != 0, fields.take<std::uint32_t>()};
  const auto stored = fields.take<std::uint32_t>();
  if (!fields.ok() || header.size == 0 ||
      stored != frame_checksum(word, header.payload_checksum, salt, at)) {
    return std::nullopt;
  }
  return header;
}

void write_zeros(File& file, std::uint64_t from, std::uint64_t to) {
  static const std::array<char, 64 * 1024> zeros{};
  for (; from < to; from += zeros.size()) {
    file.write(from, {zeros.data(), std::min<std::uint64_t>(zeros.size(), to - from)});
  }
}

}  // namespace haricot::binlog
