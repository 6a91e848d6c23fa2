#include "binlog/format/damage.hpp"

#include "binlog/format/schema.hpp"

namespace haricot::binlog {
namespace {

std::uint64_t packed(Position position) {
  return std::uint64_t{position.segment} << 32 | position.offset;
}

Position unpacked(std::uint64_t number) {
  return {static_cast<std::uint32_t>(number >> 32), static_cast<std::uint32_t>(number)};
}

}  // namespace

std::string encode(const DamagedRange& range) {
  std::array<char, max_damage_size> bytes{};
  std::vector<LongText> none;
  TagWriter out(bytes.data(), 0, none);
  for (const std::uint64_t item : {record::damage, std::uint64_t{0}, field::damage_from,
                                   packed(range.from), field::damage_to, packed(range.to)}) {
    out.varint(item);
  }
  return {bytes.data(), out.size()};
}

std::optional<DamagedRange> decode_damage(std::string_view payload) {
  TagReader in(payload);
  in.require(in.varint() == record::damage && in.varint() == 0);
  DamagedRange range;
  while (!in.at_end()) {
    const std::uint64_t key = in.varint();
    if (key == field::damage_from || key == field::damage_to) {
      (key == field::damage_from ? range.from : range.to) = unpacked(in.varint());
    } else {
      in.skip(key);
    }
  }
  return in.ok() && range.from < range.to ? std::optional(range) : std::nullopt;
}

bool has_sound_head(std::string_view payload) {
  TagReader in(payload);
  while (!in.at_end()) {
    const std::string_view head = payload.substr(0, payload.size() - in.left());
    const std::uint64_t key = in.varint();
    if (key != field::head_checksum) {
      in.skip(key);
      continue;
    }
    FieldReader stored(in.bytes());
    in.require(stored.take<std::uint32_t>() == checksum(head) && stored.ok());
    const std::uint64_t last = in.varint();
    in.require((last == field::body || last == field::part) && !in.bytes().empty());
    return in.ok() && in.at_end();
  }
  return false;
}

}  // namespace haricot::binlog
