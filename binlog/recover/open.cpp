#include "binlog/recover/open.hpp"

#include <fmt/format.h>

#include "binlog/recover/beanstalkd_log.hpp"
#include "storage/snapshot.hpp"

namespace haricot::binlog {
namespace {

constexpr const char* archive_name = "beanstalkd-import";
constexpr std::size_t jobs_between_reports = 65536;

/// The current segment, the reserve and the spares take about four. With eight, half is for jobs.
constexpr std::uint64_t least_segments = 8;

/// A log needs a few segments to work in, so a small disk gets smaller ones.
LogSettings fit_to_disk(Disk& disk, LogSettings settings, const LogFiles& files) {
  std::uint64_t space = disk.available();
  for (const SegmentFile& segment : files.segments) {
    space += segment.size;
  }
  space = std::min(space, settings.max_disk.value_or(UINT64_MAX));
  const std::uint64_t largest =
      std::max<std::uint64_t>(space / least_segments / min_segment_size, 1) * min_segment_size;
  settings.segment_size =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(settings.segment_size, largest));
  return settings;
}

/// The new log does without it if the disk is full.
void store_finished(Log& log, storage::FinishedJob& job) {
  Log::Entry entry{storage::JobArchived{job.image()}};
  while (log.is_making_room(nullptr, stored_size(entry.change)) && log.do_one_task()) {
  }
  if (log.can_spare_room({&entry, 1})) {
    log.append({&entry, 1});
  }
  job.location = entry.location;
}

void make_room(Disk& disk, Log& log, const Log::Entry& entry) {
  while (true) {
    const Sequence before = log.appended();
    const storage::Admission admission = log.admit(entry);
    if (admission == storage::Admission::granted) {
      return;
    }
    if (admission == storage::Admission::refused ||
        (!log.do_one_task() && log.appended() == before)) {
      const bool is_at_limit = log.is_at_limit();
      throw Refusal(fmt::format(
          "{}: {} has no room for the new log. The old files are as they were. {}, and try again",
          disk.path("."), is_at_limit ? "--max-disk" : "the disk",
          is_at_limit ? "Raise it" : "Free some space"));
    }
  }
}

void remove_segments(Disk& disk) {
  for (const std::uint32_t number : list_segments(disk)) {
    disk.remove(segment_name(number));
  }
  disk.sync_folder(".");
}

/// Of beanstalkd's files in a folder. Sums of it do not depend on which folder holds which file.
std::uint32_t fingerprint(Disk& disk, const std::string& folder) {
  constexpr std::size_t piece = 1U << 20;
  std::uint32_t sum = 0;
  FileWindow window;
  for (const std::string& name : list_beanstalkd_files(disk, folder)) {
    window.open(
        disk.open(folder == "." ? name : fmt::format("{}/{}", folder, name), Disk::Mode::read));
    std::uint32_t crc = checksum(name);
    for (std::uint64_t offset = 0; offset < window.size(); offset += piece) {
      crc = checksum(window.view(offset, piece), crc);
    }
    sum += crc;
  }
  return sum;
}

bool has_archive(Disk& disk) {
  const std::vector<std::string> names = disk.list(".");
  return std::find(names.begin(), names.end(), archive_name) != names.end();
}

void archive(Disk& disk) {
  disk.make_folder(archive_name);
  disk.sync_folder(".");
  for (const std::string& name : list_beanstalkd_files(disk, ".")) {
    disk.rename(name, fmt::format("{}/{}", archive_name, name));
  }
  disk.sync_folder(archive_name);
  disk.sync_folder(".");
}

Opened open_existing(Disk& disk, const Checkpoint& checkpoint, storage::Queue& queue,
                     const OpenOptions& options) {
  refuse_if_two_logs(disk, checkpoint, queue.now(), options.clock);
  Recovered recovered =
      recover(disk, checkpoint, queue, options.clock, options.progress, options.settings.max_disk);
  Opened opened{.torn_tail = recovered.torn_tail,
                .damaged_bodies = std::move(recovered.damaged_bodies)};
  if (checkpoint.version < format_version) {
    opened.upgraded_from = checkpoint.version;
  }
  opened.log = start_log(disk, queue, options, std::move(recovered.files));
  if (checkpoint.stage == Checkpoint::Stage::archiving) {
    archive(disk);
    opened.log->enter_stage(Checkpoint::Stage::live);
    opened.import = {archive_name};
  }
  return opened;
}

// beanstalkd's files stay in place until the new log is whole, and the checkpoint says how far this
// got.
Opened import(Disk& disk, storage::Queue& queue, const OpenOptions& options) {
  if (has_archive(disk) && !list_beanstalkd_files(disk, archive_name).empty()) {
    throw Refusal(
        fmt::format("{} holds the files of an earlier import. Move it away, and try again",
                    disk.path(archive_name)));
  }
  const std::size_t cut_short = read_beanstalkd_log(disk, queue, options.clock, options.progress);
  remove_segments(disk);
  Opened opened{.import = Import{archive_name, cut_short}};
  try {
    opened.log = create_log(disk, queue, options, Checkpoint::Stage::importing,
                            bodies_in_beanstalkd_log(disk));
  } catch (const Refusal&) {
    remove_segments(disk);
    throw;
  }
  opened.log->enter_stage(Checkpoint::Stage::archiving, fingerprint(disk, "."));
  archive(disk);
  opened.log->enter_stage(Checkpoint::Stage::live);
  return opened;
}

Opened open_any(Disk& disk, storage::Queue& queue, const OpenOptions& options) {
  const std::optional<Checkpoint> checkpoint = read_checkpoint(disk);
  if (!checkpoint && !list_segments(disk).empty()) {
    throw damage_refusal(disk, checkpoint_name, 0, "the file is missing or damaged");
  }
  if (checkpoint && checkpoint->stage == Checkpoint::Stage::salvaging) {
    throw Refusal(fmt::format("{} holds a salvage that did not finish. Empty it, and salvage again",
                              disk.path(".")));
  }
  if (checkpoint && checkpoint->stage != Checkpoint::Stage::importing) {
    return open_existing(disk, *checkpoint, queue, options);
  }
  if (!list_beanstalkd_files(disk, ".").empty()) {
    return import(disk, queue, options);
  }
  if (!list_segments(disk).empty()) {
    throw Refusal(fmt::format(
        "{} holds an import that did not finish, and beanstalkd's files are gone. Put them back",
        disk.path(".")));
  }
  return {create_log(disk, queue, options, Checkpoint::Stage::live)};
}

}  // namespace

void refuse_if_two_logs(Disk& disk, const Checkpoint& checkpoint, storage::TimePoint now,
                        storage::WallClock clock) {
  if (checkpoint.stage == Checkpoint::Stage::archiving) {
    const std::uint32_t moved = has_archive(disk) ? fingerprint(disk, archive_name) : 0;
    if (moved + fingerprint(disk, ".") == checkpoint.fingerprint) {
      return;
    }
  } else {
    storage::Queue beside(now);
    beside.bodies().turn_on(0);
    read_beanstalkd_log(disk, beside, clock, {});
    if (beside.census().jobs == 0) {
      return;
    }
  }
  throw Refusal(fmt::format(
      "{} holds Haricot's log, and beanstalkd has since written jobs beside it, in binlog.* "
      "files. No file was changed. Move those files to an empty folder, and serve that one with "
      "another haricotd until it is drained",
      disk.path(".")));
}

Opened open_log(Disk& disk, storage::Queue& queue, const OpenOptions& options) {
  Opened opened = open_any(disk, queue, options);
  // Before the log hears of it: the next start would free the same reservations.
  queue.take_over(queue.now());
  queue.report_to(*opened.log);
  return opened;
}

std::unique_ptr<Log> start_log(Disk& disk, storage::Queue& queue, const OpenOptions& options,
                               LogFiles files) {
  const LogSettings settings = fit_to_disk(disk, options.settings, files);
  return std::make_unique<Log>(disk, queue, settings, options.clock, std::move(files));
}

std::unique_ptr<Log> create_log(Disk& disk, storage::Queue& queue, const OpenOptions& options,
                                Checkpoint::Stage stage, const BodySource& bodies) {
  const Checkpoint checkpoint{
      .salt = options.salt, .highest_id = queue.highest_id(), .stage = stage};
  auto log =
      start_log(disk, queue, options,
                {CheckpointFile::create(disk, checkpoint), LiveIndex(checkpoint.first_segment)});
  std::size_t stored = 0;
  const auto store = [&](const storage::Change& change) {
    if (const auto* archived = std::get_if<storage::JobArchived>(&change)) {
      return store_finished(*log, *queue.history().find(archived->finished.job.id));
    }
    Log::Entry entry{change};
    const bool is_job = std::holds_alternative<storage::JobAdded>(change);
    storage::Job* job = is_job ? queue.find_job(subject_of(change)) : nullptr;
    storage::SharedBody block;
    if (job != nullptr && job->body_is_on_disk()) {
      block = bodies(*job);
      entry.change = storage::JobAdded{job->image().with_body(block)};
    }
    make_room(disk, *log, entry);
    log->append({&entry, 1});
    queue.relocate_other(change, entry.location);
    if (job != nullptr) {
      storage::Queue::relocate(*job, entry.location.value(), entry.body_address);
      ++stored;
    }
  };
  for (storage::Snapshot snapshot(queue); !snapshot.run(queue, jobs_between_reports, store);) {
    if (options.progress) {
      options.progress(stored, queue.census().jobs);
    }
  }
  return log;
}

}  // namespace haricot::binlog
