// The log's upkeep: compaction, and the choice of the next task.
#include "binlog/write/log.hpp"

namespace haricot::binlog {
namespace {

constexpr storage::Millis retry_when_full{500};

/// What one call of `compact` may move, when idle and at most, and the price of looking at a job.
constexpr std::uint64_t idle_slice = 64 * 1024;
constexpr std::uint64_t largest_slice = 1024 * 1024;
constexpr std::uint64_t price_of_a_look = 64;

/// A sync waits behind a removal, so only this many bytes of files go at once.
constexpr std::uint64_t removal_batch = 8U << 20;

}  // namespace

bool Log::oldest_can_go() const {
  return writer_.first() < end().segment;
}

bool Log::may_move() const {
  const Budget now = room();
  if (!oldest_can_go() || now.garbage() <= now.largest_segment) {
    return false;
  }
  const bool wasteful = now.garbage() > now.live / 2 + now.largest_segment;
  if (queue_.now() < full_until_) {
    // Only the space of the last segment that was emptied makes room to empty the next.
    const bool pressed = !now.allows_step() || now.free < wanted_free_;
    return (wasteful || pressed) && retired_.empty();
  }
  // What is not owed is done only while clients would not have to wait for it.
  const bool at_ease = writer_.backlog() == 0 && retired_.empty() &&
                       now.free >= now.free_needed(0, now.largest_segment / 2);
  return wasteful && (debt_ > 0 ? has_room() : at_ease);
}

void Log::compact() {
  const std::uint64_t slice = std::clamp(debt_, idle_slice, largest_slice);
  std::uint64_t done = 0;
  move_stuck_ = false;
  while (done < slice && oldest_can_go()) {
    if (live_.oldest_is_empty()) {
      live_.drop_oldest();
      retired_.push_back(writer_.drop_first());
      continue;
    }
    const std::uint64_t debt = debt_;
    const std::uint64_t work = may_move() ? move_one() : 0;
    if (work == 0) {
      move_stuck_ = may_move();
      break;
    }
    debt_ = debt - std::min(debt, work);
    done += work;
  }
  const Budget now = room();
  if (now.garbage() <= now.live / 2 + now.largest_segment) {
    debt_ = 0;
  }
}

std::uint64_t Log::move_one() {
  if (const std::string* name = live_.tube_in_oldest()) {
    const storage::TubeImage* tube = queue_.find_tube(*name);
    const storage::TubeImage image = tube != nullptr ? *tube : storage::TubeImage{*name};
    if (stored_size(image) > writer_.free()) {
      return 0;
    }
    store(image);
    ++records_moved_;
    return stored_size(image);
  }
  storage::Job* job = live_.seek_job_in_oldest(queue_);
  if (job == nullptr) {
    return price_of_a_look;
  }
  const storage::JobImage image = job->image();
  const std::uint64_t size = stored_size(image);
  if (size > writer_.free()) {
    return 0;
  }
  live_.drop(*job, size);
  store(*job, image);
  ++records_moved_;
  return size;
}

storage::TimePoint Log::next_deadline() const {
  if (oldest_can_go() && (live_.oldest_is_empty() || (may_move() && !move_stuck_))) {
    return queue_.now();
  }
  if (task_out_) {
    return storage::never;
  }
  return std::min(sync_deadline_, queue_.now() < full_until_ ? full_until_ : storage::never);
}

bool Log::sync_is_due() const {
  return (settings_.always_sync() && commit_point_ > sync_begun_) ||
         queue_.now() >= sync_deadline_ || writer_.backlog() > 0 ||
         writer_.first() != checkpoint_.first_segment;
}

std::optional<DiskTask> Log::next_task() {
  if (task_out_) {
    return std::nullopt;
  }
  // When both kinds are due they take turns, so that neither starves.
  const bool sync_due = sync_is_due();
  std::optional<DiskTask> task =
      sync_due && !last_task_was_sync_ ? std::nullopt : next_housekeeping();
  last_task_was_sync_ = !task && sync_due;
  if (last_task_was_sync_) {
    task = begin_sync();
  }
  task_out_ = task.has_value();
  return task;
}

DiskTask Log::begin_sync() {
  writer_.flush();
  Checkpoint checkpoint = checkpoint_;
  checkpoint.first_segment = writer_.first();
  checkpoint.synced = sync_begun_ = end();
  checkpoint.highest_id = queue_.highest_id();
  sync_deadline_ = storage::never;
  return SyncTask{writer_.take_unsynced(), checkpoint};
}

std::uint64_t Log::target_free(const Budget& room) const {
  const std::uint64_t segment =
      std::max<std::uint64_t>(room.largest_segment, settings_.segment_size);
  return std::max(wanted_free_, room.free_needed(0, segment * 7 / 4));
}

std::optional<DiskTask> Log::next_housekeeping() {
  const Budget now = room();
  const bool may_prepare = queue_.now() >= full_until_ && now.free < target_free(now);
  // Space that is given up may not come back, so it is kept while the rules of `Budget` need it.
  const bool tight = !now.affords(now.free_needed(0, now.largest_segment / 4)) ||
                     (queue_.now() < full_until_ && now.free < wanted_free_);
  const auto can_dispose = [&] {
    return !retired_.empty() && retired_.front().number < checkpoint_.first_segment;
  };

  // A new file is quicker than zeroing an old one, but old ones must not pile up.
  if (may_prepare && (!can_dispose() || (tight && retired_.size() == 1))) {
    return PrepareTask{{writer_.next_number(), settings_.segment_size}, settings_.always_sync()};
  }
  if (can_dispose() && tight) {
    return RecycleTask{retired_.front(), writer_.next_number()};
  }
  RemoveTask removal;
  for (std::uint64_t bytes = 0; bytes < removal_batch && can_dispose(); retired_.pop_front()) {
    removal.numbers.push_back(retired_.front().number);
    bytes += retired_.front().size;
  }
  if (removal.numbers.empty() && now.free > target_free(now) + 2 * now.largest_segment) {
    removal.numbers.push_back(writer_.drop_last_spare().number);
  }
  if (removal.numbers.empty()) {
    return std::nullopt;
  }
  return removal;
}

void Log::finish(const DiskTask& task) {
  task_out_ = false;
  // A put that still waits will ask again.
  wanted_free_ = 0;
  if (const auto* sync = std::get_if<SyncTask>(&task)) {
    checkpoint_ = sync->checkpoint;
  } else if (const auto* recycle = std::get_if<RecycleTask>(&task)) {
    retired_.pop_front();
    writer_.add_spare(recycle->old.size);
  } else if (const auto* prepare = std::get_if<PrepareTask>(&task)) {
    if (prepare->found_no_space) {
      full_until_ = queue_.now() + retry_when_full;
    } else {
      full_until_ = storage::TimePoint::min();
      writer_.add_spare(prepare->spare.size);
    }
  } else {
    full_until_ = storage::TimePoint::min();
  }
}

bool Log::do_one_task() {
  std::optional<DiskTask> task = next_task();
  if (task) {
    run(*task);
    finish(*task);
  }
  return task.has_value();
}

void Log::sync_now() {
  DiskTask task = begin_sync();
  run(task);
  finish(task);
}

void Log::close() {
  sync_now();
  // Once for each slot.
  checkpoint_file_.write_durably(checkpoint_);
  checkpoint_file_.write_durably(checkpoint_);
}

void Log::enter_stage(Checkpoint::Stage stage, std::uint32_t fingerprint) {
  sync_now();
  checkpoint_.stage = stage;
  checkpoint_.fingerprint = fingerprint;
  checkpoint_file_.write_durably(checkpoint_);
}

}  // namespace haricot::binlog
