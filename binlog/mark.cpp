#include "binlog/mark.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

/// "HARICOTM" in the file.
constexpr std::uint64_t mark_magic = 0x4d544f4349524148;

/// A page each, so that writing one never rewrites the other.
constexpr std::size_t slot_spacing = 4096;
constexpr std::size_t slot_size = 57;

struct Slot {
  Mark mark;
  std::uint64_t generation = 0;
  std::size_t index = 0;
};

void write_slot(File& file, const Slot& slot) {
  const Mark& mark = slot.mark;
  FieldWriter<slot_size> fields;
  fields.add(mark_magic, format_version, slot.generation, static_cast<std::uint64_t>(mark.salt),
             mark.first_segment, mark.synced.segment, mark.synced.offset, number(mark.highest_id),
             static_cast<std::uint8_t>(mark.stage), mark.fingerprint);
  fields.add(checksum(fields.bytes()));
  file.write(slot.index * slot_spacing, fields.bytes());
}

std::optional<Slot> read_slot(File& file, std::size_t index, const std::string& path) {
  std::array<char, slot_size> buffer{};
  const std::string_view bytes(buffer.data(), file.read(index * slot_spacing, buffer));
  FieldReader fields(bytes);
  fields.require(fields.take<std::uint64_t>() == mark_magic);
  const auto version = fields.take<std::uint32_t>();
  Slot slot{.generation = fields.take<std::uint64_t>(), .index = index};
  slot.mark = {Salt{fields.take<std::uint64_t>()},
               fields.take<std::uint32_t>(),
               {fields.take<std::uint32_t>(), fields.take<std::uint32_t>()},
               storage::JobId{fields.take<std::uint64_t>()},
               static_cast<Mark::Stage>(fields.take<std::uint8_t>()),
               fields.take<std::uint32_t>()};
  fields.require(fields.take<std::uint32_t>() == checksum(bytes.substr(0, slot_size - 4)));
  if (!fields.ok()) {
    return std::nullopt;
  }
  refuse_if_newer(version, path, index * slot_spacing + 8);
  return slot.mark.stage <= Mark::Stage::salvaging ? std::optional(slot) : std::nullopt;
}

std::optional<Slot> read_newest(File& file, const std::string& path) {
  const auto first = read_slot(file, 0, path);
  const auto second = read_slot(file, 1, path);
  return !second || (first && first->generation > second->generation) ? first : second;
}

}  // namespace

std::optional<Mark> read_mark(Disk& disk) {
  const std::vector<std::string> names = disk.list(".");
  if (std::find(names.begin(), names.end(), mark_name) == names.end()) {
    return std::nullopt;
  }
  const auto slot = read_newest(*disk.open(mark_name, Disk::Mode::read), disk.path(mark_name));
  return slot ? std::optional(slot->mark) : std::nullopt;
}

MarkFile MarkFile::create(Disk& disk, const Mark& mark) {
  MarkFile created(disk.open(mark_name, Disk::Mode::create));
  write_zeros(*created.file_, 0, 2 * slot_spacing);
  created.write_durably(mark);
  disk.sync_folder(".");
  return created;
}

MarkFile MarkFile::open(Disk& disk) {
  MarkFile opened(disk.open(mark_name, Disk::Mode::write));
  const Slot newest = read_newest(*opened.file_, disk.path(mark_name)).value();
  // Written again because after a failed sync the kernel shows bytes that it will never store.
  write_slot(*opened.file_, newest);
  opened.file_->sync();
  opened.mark_ = newest.mark;
  opened.generation_ = newest.generation;
  opened.free_slot_ = 1 - newest.index;
  return opened;
}

void MarkFile::write(const Mark& mark) {
  mark_ = mark;
  write_slot(*file_, {mark, ++generation_, free_slot_});
}

void MarkFile::write_durably(const Mark& mark) {
  write(mark);
  file_->sync();
  free_slot_ = 1 - free_slot_;
}

}  // namespace haricot::binlog
