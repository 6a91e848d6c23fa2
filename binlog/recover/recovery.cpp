#include "binlog/recover/recovery.hpp"

#include <fmt/format.h>

namespace haricot::binlog {
namespace {

/// So that a crash loop cannot fill the disk with them.
constexpr std::size_t torn_tails_kept = 8;
/// Together they take at most an eighth of `max_disk`, so that the log has room to work in.
constexpr std::uint64_t torn_share_divisor = 8;

struct Extent {
  std::uint32_t segment;
  std::uint64_t from;
  std::uint64_t to;
};

std::string torn_name(std::uint32_t number) {
  return fmt::format("haricot.torn.{}", number);
}

std::uint64_t size_of_files(Disk& disk, std::string (*name_of)(std::uint32_t)) {
  std::uint64_t bytes = 0;
  for (const std::uint32_t number : numbers_among(disk.list("."), name_of)) {
    bytes += disk.open(name_of(number), Disk::Mode::read)->size();
  }
  return bytes;
}

/// The steps that follow the replay. They can be cut short at any point and run again.
class Repair {
 public:
  Repair(Disk& disk, Position end) : disk_(disk), end_(end), numbers_(list_segments(disk)) {}

  /// What was replayed may be in the page cache only, even marked clean by a sync that failed.
  void make_durable(Position from) {
    for (std::uint32_t segment = from.segment; from < end_ && segment <= end_.segment; ++segment) {
      const auto file = open(segment);
      window_.copy(segment == from.segment ? from.offset : 0,
                   segment == end_.segment ? end_.offset : window_.size(), *file,
                   segment == from.segment ? from.offset : 0);
      file->sync();
    }
  }

  /// What lies past the end: the bytes that are not zero, or with `all` every byte.
  std::vector<Extent> find_tail(bool all) {
    std::vector<Extent> tail;
    for (const std::uint32_t segment : numbers_) {
      if (segment >= end_.segment) {
        open(segment);
        const std::uint64_t from = segment == end_.segment ? end_.offset : 0;
        const std::uint64_t to = all ? window_.size() : window_.end_of_data(from);
        if (from < to) {
          tail.push_back({segment, from, to});
        }
      }
    }
    return tail;
  }

  TornTail keep_aside(const std::vector<Extent>& tail, std::optional<std::uint64_t> max_disk) {
    const std::vector<std::uint32_t> older = numbers_among(disk_.list("."), torn_name);
    for (std::size_t i = 0; i + torn_tails_kept <= older.size(); ++i) {
      disk_.remove(torn_name(older[i]));
    }
    TornTail torn{{tail.front().segment, static_cast<std::uint32_t>(tail.front().from)}};
    for (const Extent& extent : tail) {
      torn.bytes += extent.to - extent.from;
    }
    if (max_disk && !fits_within(*max_disk, torn.bytes)) {
      return torn;
    }
    const std::string name = torn_name(older.empty() ? 1 : older.back() + 1);
    try {
      const auto copy = disk_.open(name, Disk::Mode::create);
      for (const Extent& extent : tail) {
        open(extent.segment);
        window_.copy(extent.from, extent.to, *copy, copy->size());
      }
      copy->sync();
      torn.kept_in = name;
    } catch (const std::system_error& error) {
      if (!means_full(error)) {
        throw;
      }
      disk_.remove(name);
    }
    return torn;
  }

  /// Records behind a torn one are still valid where they lie, and new ones could run into them.
  void erase(const std::vector<Extent>& tail) {
    for (const Extent& extent : tail) {
      const auto file = open(extent.segment);
      write_zeros(*file, extent.from, extent.to);
      file->sync();
    }
  }

  /// Sorts the files into retired ones and the run, whose spares it numbers without gaps.
  void take_stock(std::uint32_t size_at_end, LogFiles& files) {
    const std::uint32_t first = files.checkpoint_file.checkpoint().first_segment;
    for (const std::uint32_t number : numbers_) {
      const auto file = open(number);
      const auto size =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(window_.size(), max_segment_size));
      if (number == end_.segment && end_.offset > 0) {
        file->allocate(size_at_end);
        files.segments.push_back({number, size_at_end});
      } else if (number >= first && number < end_.segment) {
        files.segments.push_back({number, std::max(size, min_segment_size)});
      } else if (size < min_segment_size || !claim(*file, size)) {
        disk_.remove(segment_name(number));
      } else if (number < first) {
        files.retired.push_back({number, size});
      } else {
        const auto wanted = static_cast<std::uint32_t>(first + files.segments.size());
        if (number != wanted) {
          disk_.rename(segment_name(number), segment_name(wanted));
        }
        files.segments.push_back({wanted, size});
      }
    }
    disk_.sync_folder(".");
  }

 private:
  bool fits_within(std::uint64_t max_disk, std::uint64_t tail) {
    const std::uint64_t tails = size_of_files(disk_, torn_name) + tail;
    return tails <= max_disk / torn_share_divisor &&
           checkpoint_file_size + size_of_files(disk_, segment_name) + tails <= max_disk;
  }

  /// Opens a segment for writing, and turns the window to it.
  std::unique_ptr<File> open(std::uint32_t segment) {
    window_.open(disk_.open(segment_name(segment), Disk::Mode::read));
    return disk_.open(segment_name(segment), Disk::Mode::write);
  }

  /// A spare may be half made, or have lost its blocks in a sparse copy.
  static bool claim(File& file, std::uint32_t size) {
    try {
      file.allocate(size);
    } catch (const std::system_error& error) {
      if (means_full(error)) {
        return false;
      }
      throw;
    }
    file.sync();
    return true;
  }

  Disk& disk_;
  Position end_;
  std::vector<std::uint32_t> numbers_;
  FileWindow window_;
};

std::vector<DamagedBody> replay_all(Disk& disk, const Checkpoint& checkpoint, Reader& reader,
                                    Replay replay) {
  while (checkpoint.stage != Checkpoint::Stage::cutting || reader.end() < checkpoint.synced) {
    const auto entry = reader.next();
    if (!entry) {
      break;
    }
    if (!replay.apply(*entry)) {
      throw damage_refusal(disk, segment_name(entry->start.segment), entry->start.offset,
                           "a record is malformed");
    }
  }
  if (reader.end() < checkpoint.synced) {
    const Flaw& flaw = reader.flaw();
    throw damage_refusal(disk, segment_name(flaw.at.segment), flaw.at.offset, flaw.cause);
  }
  if (!replay.finish().empty()) {
    throw damage_refusal(disk, segment_name(reader.end().segment), reader.end().offset,
                         "the log ends without a part of a job's body");
  }
  return replay.bury_damaged();
}

}  // namespace

Recovered recover(Disk& disk, const Checkpoint& checkpoint, storage::Queue& queue,
                  storage::WallClock clock, const Progress& progress,
                  std::optional<std::uint64_t> max_disk) {
  Reader reader(disk, checkpoint, progress);
  LiveIndex live(checkpoint.first_segment);
  std::vector<DamagedBody> damaged =
      replay_all(disk, checkpoint, reader, Replay(disk, queue, live, clock));
  queue.apply(storage::IdsIssued{std::max(checkpoint.highest_id, reader.highest_id())});

  Recovered recovered{.files = {CheckpointFile::open(disk), std::move(live)},
                      .damaged_bodies = std::move(damaged)};
  CheckpointFile& checkpoint_file = recovered.files.checkpoint_file;
  Repair repair(disk, reader.end());
  repair.make_durable(checkpoint.synced);
  Checkpoint updated = checkpoint;
  updated.synced = reader.end();
  updated.highest_id = queue.highest_id();
  updated.version = format_version;

  const bool was_cutting = checkpoint.stage == Checkpoint::Stage::cutting;
  const std::vector<Extent> tail = repair.find_tail(was_cutting);
  if (!was_cutting && !tail.empty()) {
    recovered.torn_tail = repair.keep_aside(tail, max_disk);
    updated.stage = Checkpoint::Stage::cutting;
    checkpoint_file.write_durably(updated);
  }
  if (updated.stage == Checkpoint::Stage::cutting) {
    repair.erase(tail);
    updated.stage = Checkpoint::Stage::live;
  }
  checkpoint_file.write_durably(updated);
  if (checkpoint.version < format_version) {
    // The other slot too, before any record of the new format. An older release that fell back on
    // that slot would take such records for damage, or for a torn tail to cut.
    checkpoint_file.write_durably(updated);
  }
  repair.take_stock(reader.size_at_end(), recovered.files);
  recovered.files.torn_bytes = max_disk ? size_of_files(disk, torn_name) : 0;
  return recovered;
}

Refusal damage_refusal(const Disk& disk, const std::string& file, std::uint64_t offset,
                       std::string_view cause) {
  return Refusal(fmt::format(
      "{}, offset {}: {}. No file was changed. Restore the folder from a backup, or save the jobs "
      "that are intact with: haricotd --salvage {} NEW_DIR",
      disk.path(file), offset, cause, disk.path(".")));
}

}  // namespace haricot::binlog
