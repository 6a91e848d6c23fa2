#include "tests/simulator/restarts.hpp"

#include <fmt/format.h>

#include "binlog/recover/open.hpp"
#include "tests/binlog/format_1_log.hpp"
#include "tests/simulator/live_bytes.hpp"

namespace haricot::test {
namespace {

using storage::Millis;
using storage::Seconds;
using storage::TimePoint;
using Fault = SimulatedDisk::Fault;

class Format1Durability final : public server::MemoryDurability {
 public:
  explicit Format1Durability(Format1Log& log) : log_(log) {}
  bool can_spare_room(std::span<const Entry> /*batch*/) const override { return false; }
  void append(Batch batch) override { log_.append(batch); }

 private:
  Format1Log& log_;
};

}  // namespace

void Restarts::serve(auto storage, const StoredBody& stored) {
  machine_.process->start_engine(std::move(storage));
  stage_.history.begin(machine_.process->queue, *machine_.process->durability, machine_.clock,
                       stored);
}

void Restarts::live_in_format_1(const std::function<void()>& step) {
  Format1Log log(machine_.clock);
  machine_.process = std::make_unique<Process>(machine_.now, 1);
  serve(std::make_unique<Format1Durability>(log));
  stage_.put_share = dice_.pick<std::size_t>({25, 60});
  for (std::uint64_t steps = dice_.below(400); steps > 0; --steps) {
    step();
    const storage::JobId id{dice_.below(number(machine_.process->queue.highest_id()) + 1)};
    if (const storage::Job* job = machine_.process->queue.find_job(id); job && dice_.one_in(8)) {
      log.copy(*job);
    }
    if (dice_.one_in(30)) {
      log.sync();
      stage_.history.acknowledge_all();
    }
  }
  machine_.process.reset();
  const auto tear = dice_.one_in(2) ? std::optional(dice_.below(1U << 20)) : std::nullopt;
  const bool torn = log.write(disk_, dice_.pick({4096U, largest_segment}), tear);
  safe_until_ = torn ? TimePoint::min() : storage::never;
  if (torn) {
    stage_.history.excuse_after(safe_until_);
  }
}

void Restarts::start(bool with_faults) {
  while (true) {
    disk_.cancel_plan();
    if (with_faults && dice_.one_in(3)) {
      plan_fault(24);
    }
    if (survives([&] { recover(); })) {
      disk_.cancel_plan();
      return;
    }
    ++coverage_.crashes_in_recovery;
    crash(true);
  }
}

void Restarts::plan_fault(std::size_t within) {
  const Fault fault = dice_.one_in(3) ? Fault::io_error : Fault::kill;
  disk_.plan(fault, dice_.below(within));
}

bool Restarts::survives(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Killed&) {
    return false;
  } catch (const std::system_error& error) {
    require(error.code().value() == EIO, fmt::format("the log gave up: {}", error.what()));
    ++coverage_.disk_errors;
    return false;
  }
}

binlog::LogSettings Restarts::any_settings(bool pages) {
  const std::uint64_t least = 3 * stage_.largest_body + 6 * largest_segment;
  return {dice_.pick({4096U, 4096U, 8192U, largest_segment}),
          dice_.pick<std::optional<Millis>>({Millis(0), Millis(0), Millis(50), std::nullopt}),
          pages ? std::optional(dice_.pick({least, least, vast_space})) : std::nullopt};
}

// The monotonic clock starts anywhere. The wall clock has run on, unless it has been set.
void Restarts::pass_downtime() {
  auto downtime = dice_.pick<storage::Duration>({{}, storage::Duration(1), Millis(1500)});
  if (stage_.sequence && dice_.one_in(6)) {
    downtime =
        stage_.steps_clock ? dice_.pick({Seconds(-90), Seconds(-2), Seconds(130)}) : Seconds(130);
  }
  const std::int64_t wall = machine_.clock.to_wall(machine_.now) + downtime.count();
  machine_.now = TimePoint(storage::Duration(dice_.below(5'000'000'000'000)));
  machine_.clock.offset = storage::Duration(wall) - machine_.now.time_since_epoch();
}

void Restarts::recover() {
  pass_downtime();
  const binlog::LogSettings settings = any_settings(usually_pages_ != dice_.one_in(6));

  machine_.process =
      std::make_unique<Process>(machine_.now, static_cast<std::uint32_t>(dice_.below(1000)));
  if (settings.max_disk) {
    machine_.process->queue.bodies().turn_on(any_cache_size(dice_));
  }
  machine_.allow_files_of(settings);
  binlog::Opened opened =
      binlog::open_log(disk_, machine_.process->queue,
                       {settings, machine_.clock, binlog::Salt{dice_.below(1U << 30)}});
  if (opened.torn_tail) {
    ++coverage_.torn_tails;
    torn_copy_ = opened.torn_tail->kept_in;
  }
  require(!opened.torn_tail || !all_synced_, "a log that was all synced has a torn tail");
  all_synced_ = true;
  coverage_.upgrades += opened.upgraded_from ? 1 : 0;
  const StoredBody stored = bodies_in(*opened.log);
  stage_.history.check(machine_.process->queue, machine_.clock, stored);
  coverage_.finished_jobs_kept +=
      stage_.history.check_finished(machine_.process->queue, machine_.clock);
  check_live_bytes(opened.log->index(), machine_.process->queue);
  serve(std::move(opened.log), stored);
}

void Restarts::stop() {
  machine_.finish_task();
  machine_.process->engine->stop();
  stage_.history.acknowledge_all();
  stage_.history.finished.expect_stored(machine_.process->queue, stage_.history.portrait_clock());
  all_synced_ = true;
}

void Restarts::crash(bool mid_call) {
  machine_.catch_up_with_queue();
  ++coverage_.crashes;
  std::uint32_t synced_segment = 0;
  if (machine_.process->engine) {
    synced_segment = machine_.process->log->checkpoint().synced.segment;
    coverage_.records_moved += machine_.process->log->figures().records_moved;
    coverage_.bodies_read += machine_.process->queue.bodies().totals().reads;
    coverage_.bodies_lost += machine_.process->queue.totals().lost_bodies;
    coverage_.lives_at_limit += machine_.process->log->is_at_limit() ? 1 : 0;
    const std::optional<Millis> interval = machine_.process->promised_interval();
    safe_until_ = interval ? machine_.now - *interval : TimePoint::min();
  }
  machine_.process.reset();
  if (dice_.one_in(mid_call ? 2 : 3)) {
    ++coverage_.power_cuts;
    const Sizes before = file_sizes();
    disk_.cut_power();
    stage_.history.excuse_after(safe_until_);
    require(synced_segment == 0 ||
                binlog::read_checkpoint(disk_).value().synced.segment >= synced_segment,
            "the checkpoint is so old that damage in a synced segment would pass for a torn tail");
    if (!mid_call) {
      check_files_against(before);
    }
  }
}

// Only the last reported copy of a torn tail counts: an interrupted start may leave half of one.
Restarts::Sizes Restarts::file_sizes() {
  Sizes sizes;
  for (const std::string& name : disk_.list(".")) {
    if (!name.starts_with("haricot.torn.") || name == torn_copy_) {
      sizes[name] = disk_.open(name, binlog::Disk::Mode::read)->size();
    }
  }
  return sizes;
}

// Between tasks, the space that the log holds or has given up stays so through a power cut.
void Restarts::check_files_against(const Sizes& before) {
  Sizes after = file_sizes();
  for (const auto& file : before) {
    require(after[file.first] == file.second, file.first + " was lost or cut by a power cut");
  }
  const std::vector<std::uint32_t> segments = binlog::list_segments(disk_);
  // The last may be a spare that found no room.
  require(segments.size() < 2 || before.contains(binlog::segment_name(segments.front())) ||
              before.size() < 2,
          "a removed segment came back");
}

}  // namespace haricot::test
