#include "server/binlog/tools.hpp"

#include <fmt/format.h>

#include "binlog/posix_disk.hpp"
#include "binlog/recover/beanstalkd_log.hpp"
#include "binlog/recover/inspection.hpp"
#include "server/binlog/startup.hpp"
#include "server/process/process.hpp"

namespace haricot::server {
namespace {

using storage::JobState;

void print_jobs(const storage::Queue& queue) {
  std::size_t width = 7;
  for (const storage::Tube& tube : queue.tubes().in_order()) {
    width = std::max(width, tube.name.size());
  }
  const auto print_row = [&](std::string_view name, const storage::Census& census) {
    fmt::print("{:<{}} {:>10} {:>10} {:>10}\n", name, width, census.in(JobState::ready),
               census.in(JobState::delayed), census.in(JobState::buried));
  };
  fmt::print("{:<{}} {:>10} {:>10} {:>10}\n", "tube", width, "ready", "delayed", "buried");
  for (const storage::Tube& tube : queue.tubes().in_order()) {
    if (tube.census.jobs > 0 || !tube.plain()) {
      print_row(tube.name, tube.census);
    }
  }
  fmt::print("{} jobs in all; those that were reserved count as ready\n", queue.census().jobs);
  if (queue.suspension().restoring()) {
    fmt::print("they are part of an unfinished restore, and will not be delivered\n");
  }
}

void print_findings(const binlog::Disk& disk, const binlog::Inspection& found) {
  fmt::print("{} live bytes and {} dead bytes, in files of {} bytes\n", found.live_bytes,
             found.dead_bytes, found.file_bytes);
  if (found.torn_tail) {
    fmt::print("torn tail: {}, offset {}; it was never synced, and the next start cuts it\n",
               disk.path(binlog::segment_name(found.torn_tail->segment)), found.torn_tail->offset);
  }
  for (const binlog::DamagedBody& body : found.damaged_bodies) {
    fmt::print("damage: {}, offset {}: job {} has lost its body, and is buried\n",
               disk.path(binlog::segment_name(body.record.segment)), body.record.offset,
               number(body.job));
  }
  for (const binlog::Damage& damage : found.damage) {
    fmt::print(
        "damage: {}, offset {}: {}; {}\n", disk.path(damage.file), damage.offset, damage.cause,
        damage.resumed
            ? fmt::format("the log reads again from {}, offset {}",
                          binlog::segment_name(damage.resumed->segment), damage.resumed->offset)
            : "nothing intact follows");
  }
}

/// Runs are shortened: "3-5 9".
std::string format_ids(const std::vector<storage::JobId>& ids) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == next(ids[last])) {
      ++last;
    }
    text += fmt::format(" {}", number(ids[first]));
    text += last > first ? fmt::format("-{}", number(ids[last])) : "";
  }
  return ids.empty() ? " none" : text;
}

}  // namespace

ExitCode check_log(const std::string& folder, const Options& options) {
  binlog::PosixDisk disk(folder);
  if (disk.in_use()) {
    fmt::print(
        "a server is using this folder, so what it is writing or removing may look damaged\n");
  }
  storage::Queue queue(monotonic_now());
  queue.bodies().turn_on(0);
  const binlog::OpenOptions opening = open_options(options, queue.now());
  const std::optional<binlog::Checkpoint> checkpoint = binlog::read_checkpoint(disk);
  const bool has_own_log = checkpoint ? checkpoint->stage != binlog::Checkpoint::Stage::importing
                                      : !binlog::list_segments(disk).empty();
  if (!has_own_log && !binlog::list_beanstalkd_files(disk, ".").empty()) {
    binlog::read_beanstalkd_log(disk, queue, opening.clock, opening.progress);
    print_jobs(queue);
    fmt::print("this is a binlog of beanstalkd's, and it can be imported\n");
    return ExitCode::success;
  }
  const binlog::Inspection found = binlog::inspect(disk, queue, opening.clock, opening.progress);
  print_jobs(queue);
  print_findings(disk, found);
  if (checkpoint && found.damage.empty()) {
    binlog::refuse_if_two_logs(disk, *checkpoint, queue.now(), opening.clock);
    if (checkpoint->version < binlog::format_version) {
      fmt::print("it is in format {}, and the next start moves it to format {}\n",
                 checkpoint->version, binlog::format_version);
    }
    if (!found.damaged_bodies.empty()) {
      fmt::print("the rest of the log is sound, and a server starts on it\n");
      return ExitCode::bad_log;
    }
    fmt::print("the log is sound\n");
    return ExitCode::success;
  }
  fmt::print("to save the jobs that are intact: haricotd --salvage {} NEW_DIR\n", folder);
  return ExitCode::bad_log;
}

ExitCode salvage_log(const std::string& folder, const std::string& new_folder,
                     const Options& options) {
  binlog::PosixDisk disk(folder);
  if (disk.in_use()) {
    throw std::runtime_error(fmt::format("a server is using {}. Stop it first", folder));
  }
  if (std::filesystem::exists(new_folder) && !std::filesystem::is_empty(new_folder)) {
    throw std::runtime_error(fmt::format("{} is not empty. Name a new folder", new_folder));
  }
  storage::Queue queue(monotonic_now());
  queue.bodies().turn_on(0);
  binlog::OpenOptions opening = open_options(options, queue.now());
  // No limit may cost a salvage a job. The flag still says how the records are to be written.
  opening.settings.max_disk = options.max_disk ? std::optional(UINT64_MAX) : std::nullopt;
  const binlog::Inspection found = binlog::inspect(disk, queue, opening.clock, opening.progress);
  std::filesystem::create_directory(new_folder);
  binlog::PosixDisk target(new_folder);
  target.lock();
  target.sync_folder("..");
  binlog::write_salvaged(target, queue, opening, found.bodies);

  print_jobs(queue);
  print_findings(disk, found);
  if (!found.damage.empty()) {
    fmt::print(
        "lost: whatever was put or set in the damaged parts. Job ids known to be among it:{}\n",
        format_ids(found.lost));
    fmt::print("may have come back from deletion, or in an earlier state:{}\n",
               format_ids(found.doubtful));
  }
  fmt::print("wrote {} jobs to {}\n", queue.census().jobs, new_folder);
  return ExitCode::success;
}

}  // namespace haricot::server
