#include "binlog/write/disk_task.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

/// Syncs wait behind the filling, so a large segment is only filled in part.
constexpr std::uint32_t max_fill = 16U << 20;

void sync_and_let_go(std::vector<std::shared_ptr<File>>& files) {
  for (const auto& file : files) {
    file->sync();
  }
  files.clear();
}

void run_one(SyncTask& task, Disk& /*disk*/, CheckpointFile& checkpoint_file) {
  sync_and_let_go(task.files);
  // A segment may go only once no checkpoint that can come back asks for it. And should one slot be
  // damaged, the other is never more than a segment behind.
  const Checkpoint& last = checkpoint_file.checkpoint();
  if (task.pins_checkpoint || task.checkpoint.first_segment != last.first_segment ||
      task.checkpoint.synced.segment != last.synced.segment) {
    checkpoint_file.write_durably(task.checkpoint);
  } else {
    checkpoint_file.write(task.checkpoint);
  }
}

void run_one(PrepareTask& task, Disk& disk, CheckpointFile& /*checkpoint_file*/) {
  if (task.spare.size > task.room) {
    return;
  }
  const std::string name = segment_name(task.spare.number);
  std::unique_ptr<File> file;
  try {
    file = disk.open(name, Disk::Mode::create);
    file->allocate(task.spare.size);
    write_zeros(*file, 0, task.fill ? std::min(task.spare.size, max_fill) : 0);
  } catch (const std::system_error& error) {
    if (!means_full(error)) {
      throw;
    }
    disk.remove(name);
    return;
  }
  file->sync();
  disk.sync_folder(".");
  task.available_after = std::min(disk.available(), task.room - task.spare.size);
}

void run_one(RecycleTask& task, Disk& disk, CheckpointFile& /*checkpoint_file*/) {
  std::unique_ptr<File> file;
  try {
    file = disk.open(segment_name(task.old.number), Disk::Mode::write);
  } catch (const std::system_error& error) {
    if (error.code().value() != ENOENT) {
      throw;
    }
    // This throws if the whole folder is gone.
    disk.sync_folder(".");
    task.was_missing = true;
    return;
  }
  write_zeros(*file, 0, task.old.size);
  file->sync();
  disk.rename(segment_name(task.old.number), segment_name(task.new_number));
  disk.sync_folder(".");
}

void run_one(RemoveTask& task, Disk& disk, CheckpointFile& /*checkpoint_file*/) {
  sync_and_let_go(task.unsynced);
  for (const std::uint32_t number : task.numbers) {
    disk.remove(segment_name(number));
  }
  disk.sync_folder(".");
}

}  // namespace

void run(DiskTask& task, Disk& disk, CheckpointFile& checkpoint_file) {
  std::visit([&](auto& one) { run_one(one, disk, checkpoint_file); }, task);
}

}  // namespace haricot::binlog
