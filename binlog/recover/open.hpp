// Opens whatever a folder holds: nothing, a log, beanstalkd's log, or an import that was cut short.
#pragma once

#include "binlog/recover/recovery.hpp"

namespace haricot::binlog {

struct OpenOptions {
  LogSettings settings;
  storage::WallClock clock;
  /// For a log that does not exist yet. It should be random.
  Salt salt{};
  Progress progress;
};

/// Gives a body that is on disk, of a queue that was read from other files than the log's.
using BodySource = std::function<storage::SharedBody(const storage::Job&)>;

struct Import {
  /// The subfolder that beanstalkd's files were moved to.
  std::string archive;
  std::size_t records_cut_short = 0;
};

struct Opened {
  std::unique_ptr<Log> log;
  std::optional<TornTail> torn_tail;
  std::optional<Import> import;
  /// The format that the log had, if that was an older one.
  std::optional<std::uint32_t> upgraded_from;
  std::vector<DamagedBody> damaged_bodies;
};

/// Fills the empty `queue`, makes it live, and has it report to the log. Throws `Refusal` if the
/// folder must not be served. The caller holds the folder's lock.
Opened open_log(Disk& disk, storage::Queue& queue, const OpenOptions& options);

/// Throws `Refusal` if beanstalkd has written jobs beside the log that `checkpoint` belongs to.
void refuse_if_two_logs(Disk& disk, const Checkpoint& checkpoint, storage::TimePoint now,
                        storage::WallClock clock);

/// Goes on from these files, with segments that suit the disk.
std::unique_ptr<Log> start_log(Disk& disk, storage::Queue& queue, const OpenOptions& options,
                               LogFiles files);

/// Starts a log, in `stage`, that holds all that `queue` does. There must be no segments yet.
std::unique_ptr<Log> create_log(Disk& disk, storage::Queue& queue, const OpenOptions& options,
                                Checkpoint::Stage stage, const BodySource& bodies = nullptr);

}  // namespace haricot::binlog
