#include "server/binlog/startup.hpp"

#include <spdlog/spdlog.h>

#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

constexpr storage::Seconds progress_interval{1};

void report(const binlog::Disk& disk, const binlog::TornTail& torn) {
  spdlog::warn("{}, offset {}: cut a torn tail of {} bytes, which had not been synced; {}",
               disk.path(binlog::segment_name(torn.at.segment)), torn.at.offset, torn.bytes,
               torn.kept_in.empty() ? "the disk has no room to keep them"
                                    : "they are kept in " + disk.path(torn.kept_in));
}

void report(const binlog::Disk& disk, const binlog::Import& import, const storage::Queue& queue) {
  spdlog::info("imported {} jobs from beanstalkd's binlog; its files are now in {}",
               queue.census().jobs, disk.path(import.archive));
  if (import.records_cut_short > 0) {
    spdlog::warn("left out {} records that a crash of beanstalkd had cut short",
                 import.records_cut_short);
  }
}

}  // namespace

binlog::OpenOptions open_options(const Options& options, storage::TimePoint now) {
  std::random_device random;
  const auto progress = [due = now + progress_interval](std::size_t done,
                                                        std::size_t total) mutable {
    if (monotonic_now() >= due) {
      const std::string status = fmt::format("working through the binlog: {}%",
                                             100 * done / std::max<std::size_t>(total, 1));
      spdlog::info(status);
      systemd::report_starting(status);
      due = monotonic_now() + progress_interval;
    }
  };
  return {options.log, wall_clock(monotonic_now()),
          binlog::Salt{std::uniform_int_distribution<std::uint64_t>()(random)}, progress};
}

std::unique_ptr<binlog::Log> open_binlog(binlog::Disk& disk, storage::Queue& queue,
                                         const Options& options) {
  binlog::Opened opened = binlog::open_log(disk, queue, open_options(options, queue.now()));
  if (opened.torn_tail) {
    report(disk, *opened.torn_tail);
  }
  if (opened.import) {
    report(disk, *opened.import, queue);
  }
  if (const std::uint32_t size = opened.log->settings().segment_size;
      size < options.log.segment_size) {
    spdlog::warn("the binlog's disk is small, so new segments get {} bytes, not {}", size,
                 options.log.segment_size);
  }
  return std::move(opened.log);
}

void apply_tube_options(const Options& options, storage::Queue& queue, binlog::Log* log) {
  for (const TubeOption& option : options.tubes) {
    const storage::Tube* tube = queue.find_tube(option.name);
    storage::TubeImage image =
        tube != nullptr ? storage::TubeImage(*tube) : storage::TubeImage{option.name};
    image.settings = option.settings.applied_to(image.settings);
    storage::Verdict verdict = queue.configure(image.name, image.settings);
    while (verdict == storage::Verdict::later && log->do_one_task()) {
      verdict = queue.configure(image.name, image.settings);
    }
    if (verdict != storage::Verdict::done) {
      spdlog::warn("--tube {}: the settings hold, but there is no room to store them", image.name);
      queue.restore(image);
    }
  }
}

std::string describe_storage(const Options& options, const storage::Queue& queue) {
  if (!options.binlog) {
    return "no binlog: jobs are in memory only, and are lost when the server stops";
  }
  std::string promise = "written, and synced when its segment is full";
  if (options.log.always_sync()) {
    promise = "synced";
  } else if (options.log.sync_interval) {
    promise = fmt::format("written, and synced within {} ms", options.log.sync_interval->count());
  }
  return fmt::format("binlog in {}: an acknowledged job is {}; {} jobs recovered", *options.binlog,
                     promise, queue.census().jobs);
}

}  // namespace haricot::server
