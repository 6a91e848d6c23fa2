// What lets a log be read past damage that is confined to one job's record.
#pragma once

#include "binlog/format/segment.hpp"

namespace haricot::binlog {

/// The place of a record that has failed its check, and has been replaced by a later one.
struct DamagedRange {
  Position from;
  Position to;

  bool contains(Position at) const { return from <= at && at < to; }
};

/// The payload of a Damage record, which is a batch by itself.
std::string encode(const DamagedRange& range);
/// The most that it takes in the log.
inline constexpr std::uint32_t max_damage_size = frame_header_size + 32;
/// Empty for any other batch.
std::optional<DamagedRange> decode_damage(std::string_view payload);

/// What the field takes that `has_sound_head` goes by.
inline constexpr std::uint32_t head_checksum_size = 7;

/// For a payload that has failed its checksum: whether it ends in a body, and all before that
/// passes a checksum of its own.
bool has_sound_head(std::string_view payload);

}  // namespace haricot::binlog
