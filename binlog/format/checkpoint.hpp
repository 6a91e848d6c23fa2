// The checkpoint says where the log begins and how far it is known to be synced. That tells a torn
// tail from damage, and a compacted segment from a missing one.
#pragma once

#include "binlog/format/segment.hpp"

namespace haricot::binlog {

inline constexpr const char* checkpoint_name = "haricot.mark";
inline constexpr std::uint32_t checkpoint_file_size = 8192;

struct Checkpoint {
  /// Work that a crash may have cut short. The values are stored.
  enum class Stage : std::uint8_t {
    live,
    /// All past `synced` is being zeroed.
    cutting,
    /// The segments are being filled from beanstalkd's files, which are still in place.
    importing,
    /// The import is complete, and beanstalkd's files are being moved aside.
    archiving,
    salvaging,
  };

  Salt salt{};
  std::uint32_t first_segment = 1;
  /// The end of a record.
  Position synced{1, 0};
  storage::JobId highest_id{};
  Stage stage = Stage::live;
  /// Of the files that were imported.
  std::uint32_t fingerprint = 0;
  /// The newest format that any record may have.
  std::uint32_t version = format_version;
};

/// Empty if there is no such file, or nothing in it passes its check.
std::optional<Checkpoint> read_checkpoint(Disk& disk);

/// The file has two slots. Writes leave alone the one that was last synced, so a power cut always
/// spares one.
class CheckpointFile {
 public:
  /// Makes a new file, durably.
  static CheckpointFile create(Disk& disk, const Checkpoint& checkpoint);

  /// Opens a file that `read_checkpoint` could read, and makes durable what it read.
  static CheckpointFile open(Disk& disk);
  /// Opens the file that another process has been writing, and changes nothing.
  static CheckpointFile inherit(Disk& disk, std::uint32_t free_slot);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  /// The one that writes go to.
  std::uint32_t free_slot() const { return static_cast<std::uint32_t>(free_slot_); }

  /// It may be lost, so all that it says must be true already.
  void write(const Checkpoint& checkpoint);
  void write_durably(const Checkpoint& checkpoint);

 private:
  explicit CheckpointFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  std::unique_ptr<File> file_;
  Checkpoint checkpoint_;
  std::uint64_t generation_ = 0;
  std::size_t free_slot_ = 0;
};

}  // namespace haricot::binlog
