#include "binlog/format/checkpoint.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

/// "HARICOTM" in the file.
constexpr std::uint64_t checkpoint_magic = 0x4d544f4349524148;

/// A page each, so that writing one never rewrites the other.
constexpr std::size_t slot_spacing = checkpoint_file_size / 2;
constexpr std::size_t slot_size = 57;

struct Slot {
  Checkpoint checkpoint;
  std::uint64_t generation = 0;
  std::size_t index = 0;
};

void write_slot(File& file, const Slot& slot) {
  const Checkpoint& checkpoint = slot.checkpoint;
  FieldWriter<slot_size> fields;
  fields.add(checkpoint_magic, checkpoint.version, slot.generation,
             static_cast<std::uint64_t>(checkpoint.salt), checkpoint.first_segment,
             checkpoint.synced.segment, checkpoint.synced.offset, number(checkpoint.highest_id),
             static_cast<std::uint8_t>(checkpoint.stage), checkpoint.fingerprint);
  fields.add(checksum(fields.bytes()));
  file.write(slot.index * slot_spacing, fields.bytes());
}

std::optional<Slot> read_slot(File& file, std::size_t index, const std::string& path) {
  std::array<char, slot_size> buffer{};
  const std::string_view bytes(buffer.data(), file.read(index * slot_spacing, buffer));
  FieldReader fields(bytes);
  fields.require(fields.take<std::uint64_t>() == checkpoint_magic);
  const auto version = fields.take<std::uint32_t>();
  Slot slot{.generation = fields.take<std::uint64_t>(), .index = index};
  slot.checkpoint = {Salt{fields.take<std::uint64_t>()},
                     fields.take<std::uint32_t>(),
                     {fields.take<std::uint32_t>(), fields.take<std::uint32_t>()},
                     storage::JobId{fields.take<std::uint64_t>()},
                     static_cast<Checkpoint::Stage>(fields.take<std::uint8_t>()),
                     fields.take<std::uint32_t>()};
  fields.require(fields.take<std::uint32_t>() == checksum(bytes.substr(0, slot_size - 4)));
  if (!fields.ok()) {
    return std::nullopt;
  }
  refuse_if_newer(version, path, index * slot_spacing + 8);
  slot.checkpoint.version = version;
  if (slot.checkpoint.stage > Checkpoint::Stage::salvaging) {
    throw written_by_newer(path, index * slot_spacing);
  }
  return slot;
}

std::optional<Slot> read_newest(File& file, const std::string& path) {
  const auto first = read_slot(file, 0, path);
  const auto second = read_slot(file, 1, path);
  return !second || (first && first->generation > second->generation) ? first : second;
}

}  // namespace

std::optional<Checkpoint> read_checkpoint(Disk& disk) {
  const std::vector<std::string> names = disk.list(".");
  if (std::find(names.begin(), names.end(), checkpoint_name) == names.end()) {
    return std::nullopt;
  }
  const auto slot =
      read_newest(*disk.open(checkpoint_name, Disk::Mode::read), disk.path(checkpoint_name));
  return slot ? std::optional(slot->checkpoint) : std::nullopt;
}

CheckpointFile CheckpointFile::create(Disk& disk, const Checkpoint& checkpoint) {
  CheckpointFile created(disk.open(checkpoint_name, Disk::Mode::create));
  write_zeros(*created.file_, 0, checkpoint_file_size);
  created.write_durably(checkpoint);
  disk.sync_folder(".");
  return created;
}

CheckpointFile CheckpointFile::open(Disk& disk) {
  CheckpointFile opened(disk.open(checkpoint_name, Disk::Mode::write));
  const Slot newest = read_newest(*opened.file_, disk.path(checkpoint_name)).value();
  // Written again because after a failed sync the kernel shows bytes that it will never store.
  write_slot(*opened.file_, newest);
  opened.file_->sync();
  opened.checkpoint_ = newest.checkpoint;
  opened.generation_ = newest.generation;
  opened.free_slot_ = 1 - newest.index;
  return opened;
}

CheckpointFile CheckpointFile::inherit(Disk& disk, std::uint32_t free_slot) {
  CheckpointFile opened(disk.open(checkpoint_name, Disk::Mode::write));
  const Slot newest = read_newest(*opened.file_, disk.path(checkpoint_name)).value();
  opened.checkpoint_ = newest.checkpoint;
  opened.generation_ = newest.generation;
  opened.free_slot_ = free_slot;
  return opened;
}

void CheckpointFile::write(const Checkpoint& checkpoint) {
  checkpoint_ = checkpoint;
  write_slot(*file_, {checkpoint, ++generation_, free_slot_});
}

void CheckpointFile::write_durably(const Checkpoint& checkpoint) {
  write(checkpoint);
  file_->sync();
  free_slot_ = 1 - free_slot_;
}

}  // namespace haricot::binlog
