#include "binlog/chore.hpp"

#include <algorithm>

namespace haricot::binlog {
namespace {

/// Syncs wait behind the filling, so a large segment is only filled in part.
constexpr std::uint32_t max_fill = 16U << 20;

void run_one(SyncChore& chore, Disk& /*disk*/, MarkFile& mark_file) {
  for (const auto& file : chore.files) {
    file->sync();
  }
  chore.files.clear();
  // A segment may go only once no mark that can come back asks for it. And should one slot be
  // damaged, the other is never more than a segment behind.
  const Mark& last = mark_file.mark();
  if (chore.mark.first_segment != last.first_segment ||
      chore.mark.synced.segment != last.synced.segment) {
    mark_file.write_durably(chore.mark);
  } else {
    mark_file.write(chore.mark);
  }
}

void run_one(PrepareChore& chore, Disk& disk, MarkFile& /*mark_file*/) {
  const std::string name = segment_name(chore.spare.number);
  std::unique_ptr<File> file;
  try {
    file = disk.open(name, Disk::Mode::create);
    file->allocate(chore.spare.size);
    write_zeros(*file, 0, chore.fill ? std::min(chore.spare.size, max_fill) : 0);
  } catch (const std::system_error& error) {
    if (!means_full(error)) {
      throw;
    }
    disk.remove(name);
    chore.found_no_space = true;
    return;
  }
  file->sync();
  disk.sync_folder(".");
}

void run_one(RecycleChore& chore, Disk& disk, MarkFile& /*mark_file*/) {
  const auto file = disk.open(segment_name(chore.old.number), Disk::Mode::write);
  write_zeros(*file, 0, chore.old.size);
  file->sync();
  disk.rename(segment_name(chore.old.number), segment_name(chore.new_number));
  disk.sync_folder(".");
}

void run_one(RemoveChore& chore, Disk& disk, MarkFile& /*mark_file*/) {
  for (const std::uint32_t number : chore.numbers) {
    disk.remove(segment_name(number));
  }
  disk.sync_folder(".");
}

}  // namespace

void run(Chore& chore, Disk& disk, MarkFile& mark_file) {
  std::visit([&](auto& one) { run_one(one, disk, mark_file); }, chore);
}

}  // namespace haricot::binlog
