#include "tests/simulator/simulation.hpp"

#include <fmt/format.h>

#include "binlog/recover/open.hpp"
#include "tests/binlog/format_1_log.hpp"
#include "tests/simulator/handover.hpp"

namespace haricot::test {
namespace {

using storage::Millis;
using storage::Seconds;
using storage::TimePoint;
using Fault = SimulatedDisk::Fault;

constexpr std::uint32_t largest_segment = 16384;
/// On the first, the log allocates all the room that its jobs may grow into. On the second, none.
constexpr std::uint64_t ample_space = 1U << 30;
constexpr std::uint64_t vast_space = 1ULL << 40;

class Format1Durability final : public server::MemoryDurability {
 public:
  explicit Format1Durability(Format1Log& log) : log_(log) {}
  bool can_spare_room(std::span<const Entry> /*batch*/) const override { return false; }
  void append(Batch batch) override { log_.append(batch); }

 private:
  Format1Log& log_;
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, Coverage& coverage)
      : coverage_(coverage), disk_(seed), stage_{Dice(seed)}, dice_(stage_.dice) {
    stage_.largest_body = dice_.pick<std::size_t>({300, 300, 3000, 3000, 20000, 60000});
    free_disk_ = dice_.pick({ample_space, vast_space});
    disk_.set_capacity(free_disk_);
    usually_pages_ = dice_.one_in(2);
    loses_bodies_ = dice_.one_in(2);
  }

  void run() {
    const bool begins_in_format_1 = dice_.one_in(4);
    if (begins_in_format_1) {
      live_in_format_1();
    }
    stage_.repairs = dice_.one_in(2);
    stage_.has_tenants = dice_.one_in(2);
    for (auto lives = (begins_in_format_1 ? 0 : 2) + dice_.below(4); lives > 0; --lives) {
      start(true);
      const bool disk_failed = !survives([&] { live(); });
      crash(disk_failed);
    }
    start(false);
    drain();
    coverage_.acknowledged_puts += stage_.acknowledged_puts;
    coverage_.refused_puts += stage_.refused_puts;
  }

 private:
  bool survives(const std::function<void()>& work) {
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

  void plan_fault(std::size_t within) {
    const Fault fault = dice_.one_in(3) ? Fault::io_error : Fault::kill;
    disk_.plan(fault, dice_.below(within));
  }

  void start(bool with_faults) {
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

  binlog::LogSettings any_settings(bool pages) {
    const std::uint64_t least = 3 * stage_.largest_body + 6 * largest_segment;
    return {dice_.pick({4096U, 4096U, 8192U, largest_segment}),
            dice_.pick<std::optional<Millis>>({Millis(0), Millis(0), Millis(50), std::nullopt}),
            pages ? std::optional(dice_.pick({least, least, vast_space})) : std::nullopt};
  }

  void recover() {
    // The monotonic clock starts anywhere; the wall clock has run on.
    const std::int64_t wall = clock_.to_wall(now_) + dice_.pick({0, 1, 1'500'000'000});
    now_ = TimePoint(Seconds(dice_.below(5000)));
    clock_.offset = storage::Duration(wall) - now_.time_since_epoch();
    const binlog::LogSettings settings = any_settings(usually_pages_ != dice_.one_in(6));

    process_ = std::make_unique<Process>(now_, static_cast<std::uint32_t>(dice_.below(1000)));
    if (settings.max_disk) {
      process_->queue.bodies().turn_on(any_cache_size(dice_));
    }
    most_used_ = std::max(disk_.used(), settings.max_disk.value_or(UINT64_MAX));
    binlog::Opened opened = binlog::open_log(
        disk_, process_->queue, {settings, clock_, binlog::Salt{dice_.below(1U << 30)}});
    if (opened.torn_tail) {
      ++coverage_.torn_tails;
      torn_copy_ = opened.torn_tail->kept_in;
    }
    require(!opened.torn_tail || !all_synced_, "a log that was all synced has a torn tail");
    all_synced_ = true;
    coverage_.upgrades += opened.upgraded_from ? 1 : 0;
    const StoredBody stored = bodies_in(*opened.log);
    stage_.history.check(process_->queue, clock_, stored);
    coverage_.finished_jobs_kept += stage_.history.finished.check(process_->queue, clock_);
    serve(std::move(opened.log), stored);
  }

  void serve(auto storage, const StoredBody& stored = nullptr) {
    process_->start_engine(std::move(storage));
    stage_.history.begin(process_->queue, *process_->durability, clock_, stored);
  }

  /// Leaves the files of an older release that was killed, lost power or ran out of disk.
  void live_in_format_1() {
    Format1Log log(clock_);
    process_ = std::make_unique<Process>(now_, 1);
    serve(std::make_unique<Format1Durability>(log));
    stage_.put_share = dice_.pick<std::size_t>({25, 60});
    for (std::uint64_t steps = dice_.below(400); steps > 0; --steps) {
      step();
      const storage::JobId id{dice_.below(number(process_->queue.highest_id()) + 1)};
      if (const storage::Job* job = process_->queue.find_job(id); job && dice_.one_in(8)) {
        log.copy(*job);
      }
      if (dice_.one_in(30)) {
        log.sync();
        stage_.history.acknowledge_all();
      }
    }
    process_.reset();
    const auto tear = dice_.one_in(2) ? std::optional(dice_.below(1U << 20)) : std::nullopt;
    const bool torn = log.write(disk_, dice_.pick({4096U, largest_segment}), tear);
    safe_until_ = torn ? TimePoint::min() : storage::never;
    if (torn) {
      stage_.history.excuse_after(safe_until_);
    }
    disk_.set_capacity(dice_.one_in(2) ? disk_.used() : free_disk_);
  }

  void live() {
    stage_.put_share = dice_.pick<std::size_t>({5, 25, 60});
    const bool hands_over = dice_.one_in(2);
    if (hands_over && dice_.one_in(8)) {
      all_synced_ = false;
      event([&] { connected(process_->actors[0]).lay_in_stock(); });
      come_to_rest();
    }
    if (dice_.one_in(2)) {
      plan_fault(dice_.pick<std::size_t>({30, 300}));
    }
    for (std::uint64_t steps = dice_.one_in(6) ? 0 : dice_.below(400); steps > 0; --steps) {
      all_synced_ = false;
      step();
      if (hands_over && step_handover() && dice_.one_in(6)) {
        steps = 1 + dice_.below(8);
      }
    }
    end_handover();
    stage_.history.check_changes();
    if (dice_.one_in(8)) {
      finish_task();
      process_->engine->stop();
      stage_.history.acknowledge_all();
      stage_.history.finished.expect_stored(process_->queue, clock_);
      all_synced_ = true;
    }
  }

  void step() {
    if (process_->queue.bodies().is_on() && dice_.one_in(4)) {
      return step_bodies();
    }
    const std::uint64_t roll = dice_.below(100);
    std::unique_ptr<Actor>& actor = process_->actors[dice_.below(process_->actors.size())];
    if (roll < 45) {
      event([&] { connected(actor).send_random_commands(); });
    } else if (roll < 70) {
      turn_if_due();
    } else if (roll < 92) {
      step_task();
    } else if (roll < 94) {
      event([&] { actor.reset(); });
    } else if (roll < 98) {
      pass_time(dice_.pick({Millis(1), Millis(30), Millis(60), Millis(700), Millis(2500)}));
    } else {
      // Another program takes the disk's free space, or gives it up.
      disk_.set_capacity(dice_.one_in(3) ? free_disk_
                                         : disk_.used() + dice_.pick({0U, 0U, 5000U, 40000U}));
    }
  }

  void step_bodies() {
    require(disk_.used() <= most_used_, "the files have passed --max-disk");
    const std::uint64_t roll = dice_.below(100);
    if (roll < 30) {
      // As a put does when memory is short.
      process_->queue.bodies().evict_down_to(dice_.pick({0U, 0U, 2000U}));
    } else if (roll < 98) {
      const Reads::Trouble worst =
          loses_bodies_ ? Reads::Trouble::lasting : Reads::Trouble::passing;
      step_read(dice_.one_in(10) ? dice_.pick({Reads::Trouble::passing, worst})
                                 : Reads::Trouble::none);
    } else if (loses_bodies_) {
      damage_a_record();
    }
    require(loses_bodies_ || process_->queue.totals().lost_bodies == 0, "a sound body was lost");
  }

  bool step_read(Reads::Trouble trouble) {
    catch_up_with_queue();
    process_->engine->set_time(now_, clock_);
    const bool had_one = process_->reads.step(dice_, disk_, trouble, now_);
    if (had_one) {
      turn();
    }
    return had_one;
  }

  /// Any byte of it, where that is in its first segment. A read finds that before anything else
  /// can happen, since a start would rightly refuse some damage that no read has found.
  void damage_a_record() {
    disk_.cancel_plan();
    come_to_rest();
    storage::Queue& queue = process_->queue;
    storage::Job* job =
        queue.find_job_from(storage::JobId{dice_.below(number(queue.highest_id()) + 1)});
    if (job == nullptr || !job->is_paged()) {
      return;
    }
    const std::vector<binlog::Piece> pieces = process_->log->index().pieces_of(*job);
    const binlog::Piece& piece = pieces[dice_.below(pieces.size())];
    const std::string name = binlog::segment_name(piece.record.segment);
    const std::uint64_t head = binlog::frame_header_size + piece.head;
    const std::uint64_t offset =
        piece.record.offset + dice_.below(dice_.pick({head, head + piece.size}));
    if (piece.record >= process_->log->checkpoint().synced ||
        offset >= disk_.open(name, binlog::Disk::Mode::read)->size()) {
      return;
    }
    const storage::JobId id = job->id();
    disk_.flip(name, offset);
    queue.bodies().evict(*job);
    queue.fetch_body(*job, storage::Queue::Along::same_tube_and_state);
    come_to_rest();
    require(queue.find_job(id)->body_is_lost(), name_of(id) + " has kept a damaged body");
    ++coverage_.records_damaged;
  }

  /// True if that has brought a new process.
  bool step_handover() {
    if (!handover_ && dice_.one_in(10)) {
      event([&] { handover_.emplace(*process_, dice_); });
      stage_.is_slow = dice_.one_in(2);
    }
    if (!handover_ || !handover_->advance() || !dice_.one_in(3)) {
      return false;
    }
    for (const auto& actor : process_->actors) {
      if (actor && process_->queue.find_tube("stock") != nullptr) {
        event([&] { actor->sweep_stock(); });
      }
    }
    finish_task();
    const binlog::LogSettings settings = dice_.one_in(4)
                                             ? any_settings(process_->queue.bodies().is_on())
                                             : process_->log->settings();
    catch_up_with_queue();
    handover_->pause(disk_, {settings, clock_}, now_, coverage_);
    const bool succeeds = !dice_.one_in(5);
    ++(succeeds ? coverage_.handovers : coverage_.handovers_given_up);
    if (succeeds) {
      std::unique_ptr<Process> successor = handover_->go();
      handover_.reset();
      process_ = std::move(successor);
      most_used_ = std::max(disk_.used(), settings.max_disk.value_or(UINT64_MAX));
      stage_.history.follow(process_->queue, *process_->durability);
    }
    end_handover();
    turn();
    for (const auto& actor : process_->actors) {
      event([&] { actor ? actor->catch_up() : void(); });
    }
    return succeeds;
  }

  void end_handover() {
    handover_.reset();
    stage_.is_slow = false;
  }

  Actor& connected(std::unique_ptr<Actor>& actor) {
    if (!actor) {
      actor = std::make_unique<Actor>(*process_->engine, stage_);
    }
    return *actor;
  }

  void event(const std::function<void()>& action) {
    process_->engine->set_time(now_, clock_);
    action();
    process_->engine->settle();
  }

  void turn() {
    process_->engine->set_time(now_, clock_);
    if (server::BlockingTask* task = process_->engine->run_turn()) {
      process_->task = task;
    }
    process_->reads.take_from(*process_->engine);
  }

  /// Each job that finishes takes a nanosecond.
  void catch_up_with_queue() { now_ = process_ ? std::max(now_, process_->queue.now()) : now_; }

  bool turn_if_due() {
    catch_up_with_queue();
    const bool due = process_->engine->next_deadline() <= now_;
    if (due) {
      turn();
    }
    return due;
  }

  /// Anything may happen between a task's issue, its run, and the news of its end.
  bool step_task() {
    if (!process_->task) {
      return false;
    }
    if (!process_->task_has_run) {
      process_->task->run();
      process_->task_has_run = true;
    } else {
      finish_task();
      turn();
    }
    return true;
  }

  void finish_task() {
    if (process_->task) {
      if (!std::exchange(process_->task_has_run, false)) {
        process_->task->run();
      }
      std::exchange(process_->task, nullptr)->finish({});
    }
  }

  /// Lets some of the pause pass that follows a failed read. False if there is none.
  bool await_reads() {
    const TimePoint end = process_->reads.resumed_at();
    return std::exchange(now_, std::max(now_, std::min(end, process_->engine->next_deadline()))) <
           end;
  }

  void come_to_rest() {
    for (std::size_t work = 0;
         turn_if_due() || step_task() || step_read(Reads::Trouble::none) || await_reads(); ++work) {
      require(work < 100'000, "the server never comes to rest");
    }
    const server::StorageFigures figures = process_->durability->figures();
    for (const auto& actor : process_->actors) {
      if (actor && !actor->is_served()) {
        throw Violation(fmt::format("'{}' waits for a server at rest, with {} of {} bytes live",
                                    actor->unanswered(), figures.live_bytes, figures.file_bytes));
      }
    }
    const std::uint64_t kept = figures.live_bytes + 2 * process_->queue.history().footprint();
    require(figures.file_bytes <= 2 * kept + 8 * largest_segment,
            fmt::format("{} bytes on disk for {} live", figures.file_bytes, figures.live_bytes));
  }

  /// The disk takes no time here, so a sync that is begun in time is in time.
  void pass_time(Millis time) {
    const TimePoint end = now_ + time;
    for (come_to_rest(); now_ < end; come_to_rest()) {
      now_ = std::min(end, process_->engine->next_deadline());
    }
  }

  void crash(bool mid_call) {
    catch_up_with_queue();
    ++coverage_.crashes;
    end_handover();
    std::uint32_t synced_segment = 0;
    if (process_->engine) {
      synced_segment = process_->log->checkpoint().synced.segment;
      coverage_.records_moved += process_->log->figures().records_moved;
      coverage_.bodies_read += process_->queue.bodies().totals().reads;
      coverage_.bodies_lost += process_->queue.totals().lost_bodies;
      coverage_.lives_at_limit += process_->log->is_at_limit() ? 1 : 0;
      const std::optional<Millis> interval = process_->promised_interval();
      safe_until_ = interval ? now_ - *interval : TimePoint::min();
    }
    process_.reset();
    if (dice_.one_in(mid_call ? 2 : 3)) {
      ++coverage_.power_cuts;
      const Sizes before = file_sizes();
      disk_.cut_power();
      stage_.history.excuse_after(safe_until_);
      require(
          synced_segment == 0 ||
              binlog::read_checkpoint(disk_).value().synced.segment >= synced_segment,
          "the checkpoint is so old that damage in a synced segment would pass for a torn tail");
      if (!mid_call) {
        check_files_against(before);
      }
    }
  }

  using Sizes = std::map<std::string, std::uint64_t>;

  /// Only the last reported copy of a torn tail counts: an interrupted start may leave half of one.
  Sizes file_sizes() {
    Sizes sizes;
    for (const std::string& name : disk_.list(".")) {
      if (!name.starts_with("haricot.torn.") || name == torn_copy_) {
        sizes[name] = disk_.open(name, binlog::Disk::Mode::read)->size();
      }
    }
    return sizes;
  }

  /// Between tasks, the space that the log holds or has given up stays so through a power cut.
  void check_files_against(const Sizes& before) {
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

  /// However full the disk, workers can empty the queue. Then, given room, puts resume.
  void drain() {
    disk_.set_capacity(disk_.used());
    all_synced_ = false;
    Actor& actor = connected(process_->actors[0]);
    while (const storage::Job* job = process_->queue.find_job_from({})) {
      const storage::JobId id = job->id();
      event([&] { actor.finish_off(id); });
      come_to_rest();
      require(process_->queue.find_job(id) == nullptr, "a job cannot be deleted");
    }
    disk_.set_capacity(ample_space);
    pass_time(Seconds(1));
    event([&] { actor.put(stage_.largest_body); });
    come_to_rest();
    crash(false);
    start(false);
  }

  Coverage& coverage_;
  SimulatedDisk disk_;
  Stage stage_;
  Dice& dice_;
  /// What the disk holds while no other program takes from it.
  std::uint64_t free_disk_ = 0;
  bool usually_pages_ = false;
  /// Whether the disk may give a reason to.
  bool loses_bodies_ = false;
  /// By the present process: `--max-disk`, or what it found if that was more.
  std::uint64_t most_used_ = UINT64_MAX;
  TimePoint now_;
  storage::WallClock clock_{Seconds(1'800'000'000)};
  /// What the last process acknowledged up to then survives a power cut.
  TimePoint safe_until_;
  /// Nothing has been written since a start or a clean stop.
  bool all_synced_ = false;
  std::string torn_copy_;
  std::unique_ptr<Process> process_;
  std::optional<Handover> handover_;
};

}  // namespace

void simulate(std::uint64_t seed, Coverage& coverage) {
  Simulation(seed, coverage).run();
}

}  // namespace haricot::test
