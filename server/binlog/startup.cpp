#include "server/binlog/startup.hpp"

#include <spdlog/spdlog.h>

#include "binlog/posix_disk.hpp"
#include "server/process/jemalloc.hpp"
#include "server/process/process.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {
namespace {

constexpr storage::Seconds progress_interval{1};

static_assert(segment_size_unit >= binlog::min_segment_size);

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

std::string promise_of(const binlog::LogSettings& settings) {
  if (!settings.sync_interval) {
    return "written, and synced when its segment is full";
  }
  return settings.always_sync()
             ? "synced"
             : fmt::format("written, and synced within {} ms", settings.sync_interval->count());
}

/// Between two segments of a replay, it gets pages ready for as many jobs as the last one brought.
/// They may turn out not to be needed, so it takes few, and none past half of `max_memory`.
binlog::Progress with_pages_ahead(binlog::Progress progress, const storage::Queue& queue,
                                  std::uint64_t max_memory) {
  static constexpr std::uint64_t most_ahead = 16U << 20;
  return [progress = std::move(progress), &queue, max_memory, peak = std::uint64_t{0}](
             std::size_t done, std::size_t total) mutable {
    progress(done, total);
    if (const std::uint64_t used = queue.footprint();
        used > peak && used + most_ahead < max_memory / 2) {
      jemalloc::prefault(std::min(used - std::exchange(peak, used), most_ahead));
    }
  };
}

Storage storage_of(std::unique_ptr<binlog::Log> log, std::unique_ptr<binlog::PosixDisk> disk) {
  Storage kept{.description = fmt::format("binlog in {}: an acknowledged job is {}",
                                          disk->path("."), promise_of(log->settings())),
               .lock = disk->lock_descriptor()};
  auto durability = std::make_unique<BinlogDurability>(std::move(log), std::move(disk));
  kept.binlog = durability.get();
  kept.durability = std::move(durability);
  return kept;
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
  return {{options.segment_size, options.sync_interval, options.max_disk},
          wall_clock(monotonic_now()),
          binlog::Salt{std::uniform_int_distribution<std::uint64_t>()(random)},
          progress};
}

Storage open_binlog(const std::string& folder, storage::Queue& queue, const Options& options) {
  auto disk = std::make_unique<binlog::PosixDisk>(folder);
  disk->lock();
  binlog::OpenOptions how = open_options(options, queue.now());
  how.progress = with_pages_ahead(std::move(how.progress), queue, options.limits.max_memory);
  binlog::Opened opened = binlog::open_log(*disk, queue, how);
  if (opened.torn_tail) {
    report(*disk, *opened.torn_tail);
  }
  if (opened.import) {
    report(*disk, *opened.import, queue);
  }
  for (const binlog::DamagedBody& damaged : opened.damaged_bodies) {
    log_lost_body(*queue.find_job(damaged.job));
  }
  const binlog::LogSettings settings = opened.log->settings();
  if (settings.segment_size < options.segment_size) {
    spdlog::warn("{} is small, so new segments get {} bytes, not {}",
                 settings.max_disk ? "--max-disk or the binlog's disk" : "the binlog's disk",
                 settings.segment_size, options.segment_size);
  }
  if (const std::uint64_t size = opened.log->figures().file_bytes;
      size > settings.max_disk.value_or(UINT64_MAX)) {
    spdlog::warn("the binlog takes {} bytes, more than --max-disk. It shrinks as jobs are deleted",
                 size);
  }
  Storage kept = storage_of(std::move(opened.log), std::move(disk));
  kept.description += fmt::format("; {} jobs recovered", queue.census().jobs);
  if (opened.upgraded_from) {
    kept.description +=
        fmt::format("; moved from log format {} to {}, which older releases cannot read",
                    *opened.upgraded_from, binlog::format_version);
  }
  return kept;
}

Storage inherit_binlog(binlog::Succession& succession, const binlog::LogImage& image, int lock,
                       const Options& options) {
  // A copy of the folder would look right, but lack the last records.
  if (!binlog::PosixDisk::is_lock_of(options.binlog.value(), lock)) {
    throw binlog::Refusal(fmt::format(
        "the binlog's folder has been moved or replaced, or has lost its lock file. Put the one "
        "that is in use back at {}",
        *options.binlog));
  }
  auto disk = std::make_unique<binlog::PosixDisk>(options.binlog.value());
  disk->inherit_lock(lock);
  auto log = succession.finish(*disk, image, open_options(options, monotonic_now()));
  return storage_of(std::move(log), std::move(disk));
}

Storage keep_in_memory(const Options& options) {
  return {std::make_unique<MemoryDurability>(options.segment_size),
          "no binlog: jobs are in memory only, and are lost when the server stops"};
}

}  // namespace haricot::server
