#include "binlog/write/compactor.hpp"

namespace haricot::binlog {
namespace {

/// Compaction moves this much for each byte that clients write. While it crosses a log that is all
/// live, clients then add a quarter to it.
constexpr std::uint64_t compaction_pace = 4;

/// What one slice moves when nothing is owed, and at most. The largest takes about a millisecond.
constexpr std::uint64_t idle_slice = 64 * 1024;
constexpr std::uint64_t largest_slice = 1024 * 1024;

/// Looking at a job that need not move counts as this many bytes, so that a slice always ends.
constexpr std::uint64_t price_of_a_look = 64;

}  // namespace

void Compactor::note_written(std::uint64_t bytes) {
  debt_ += compaction_pace * bytes;
}

bool Compactor::has_work() const {
  if (!oldest_can_go() || !live_.oldest_is_empty()) {
    return oldest_can_go() && should_move() && !stuck_;
  }
  return queue_.history().find(found_finished_) == nullptr || (!rests() && !stuck_);
}

// Where bodies are on disk, a finished job is written whole, beside its garbage.
std::uint64_t Compactor::history_bytes() const {
  return queue_.history().footprint() * (queue_.bodies().is_on() ? 2 : 1);
}

std::uint64_t Compactor::kept_for_history() const {
  return queue_.history().empty()
             ? 0
             : std::min(history_bytes(), space_.room_for_history(queue_.now()));
}

bool Compactor::is_wasteful(const Budget& budget) const {
  return budget.is_wasteful(kept_for_history());
}

// A handover is not told of finished jobs that move, so none does meanwhile.
bool Compactor::rests() const {
  const std::uint64_t kept = kept_for_history();
  return kept > 0 && (on_move || !space_.budget().is_wasteful(kept));
}

// One that the disk has no room for stays in memory, until the next start.
std::uint64_t Compactor::move_finished() {
  storage::FinishedJob* finished = live_.seek_finished_in_oldest(queue_.history());
  found_finished_ = finished != nullptr ? finished->id() : storage::JobId{};
  if (finished == nullptr) {
    return price_of_a_look;
  }
  if (rests()) {
    return 0;
  }
  if (kept_for_history() < history_bytes()) {
    finished->location.reset();
    return price_of_a_look;
  }
  storage::Journal::Entry entry{storage::JobArchived{finished->image()}};
  // As in idle compaction, it leaves half a segment, so that no put has to wait.
  const std::uint64_t wanted = stored_size(entry.change) + writer_.largest_size() / 2;
  if (writer_.backlog() > 0 || space_.is_making_room(nullptr, wanted, queue_.now())) {
    stuck_ = true;
    return 0;
  }
  if (!space_.can_spare({&entry, 1}, queue_.now())) {
    finished->location.reset();
    return price_of_a_look;
  }
  const std::uint64_t size = appender_.append({&entry, 1});
  finished->location = entry.location;
  ++records_moved_;
  return size;
}

bool Compactor::should_move() const {
  if (split_body_.bytes && !space_.disk_is_full(queue_.now())) {
    return oldest_can_go();
  }
  const Budget budget = space_.budget();
  // That much garbage may all be in the current segment, where compaction cannot reach it.
  if (!oldest_can_go() || budget.garbage() <= budget.largest_segment) {
    return false;
  }
  if (space_.disk_is_full(queue_.now())) {
    // The copies use up the reserve. It is whole again only once the segment that was emptied last
    // has become a spare, so the next one must wait for that.
    return (budget.is_wasteful() || space_.is_pressed()) && !space_.has_retired();
  }
  if (!is_wasteful(budget)) {
    return false;
  }
  if (debt_ > 0) {
    return space_.has_room(storage::Step::removal);
  }
  // Idle compaction runs only while the disk keeps up and half a segment is spare, so that it never
  // makes a put wait.
  return writer_.backlog() == 0 && !space_.has_retired() &&
         budget.free >= budget.free_needed(0, budget.largest_segment / 2);
}

void Compactor::run_slice() {
  const std::uint64_t slice = std::clamp(debt_, idle_slice, largest_slice);
  std::uint64_t done = 0;
  stuck_ = false;
  // Not once the disk is tight, or a full log would be rewritten again and again.
  if (kept_for_history() > 0) {
    space_.note_history_kept();
  }
  if (space_.disk_is_full(queue_.now())) {
    stop_splitting();
  }
  while (done < slice && oldest_can_go()) {
    const bool is_empty = live_.oldest_is_empty();
    if (is_empty && (queue_.history().empty() || !live_.oldest_may_have_finished())) {
      stop_splitting();
      found_finished_ = {};
      live_.drop_oldest();
      space_.retire_oldest();
      continue;
    }
    std::uint64_t work = 0;
    if (is_empty) {
      work = move_finished();
    } else if (should_move()) {
      work = move_one();
      stuck_ = work == 0 && should_move();
    }
    if (work == 0) {
      break;
    }
    debt_ -= std::min(debt_, work);
    done += work;
  }
  if (!oldest_can_go() || !is_wasteful(space_.budget())) {
    debt_ = 0;
  }
}

std::uint64_t Compactor::move_one() {
  if (const std::string* name = live_.named_in_oldest()) {
    // Storing it replaces the index's entry, name and all.
    const std::string kept = *name;
    const storage::Change whole = queue_.stored(kept);
    return stored_size(whole) <= writer_.free() ? copy(whole, nullptr) : 0;
  }
  if (const StoredBodies::Part* part = live_.part_in_oldest()) {
    return copy_part(*part);
  }
  const LiveIndex::Found found = live_.seek_in_oldest(queue_);
  if (found.key != nullptr) {
    return copy_key(*found.key);
  }
  return found.job != nullptr ? copy_job(*found.job) : price_of_a_look;
}

std::uint64_t Compactor::copy_key(const storage::KeptKey& key) {
  storage::Journal::Entry entry{key.stored(), nullptr, &key};
  if (stored_size(entry.change) > writer_.free()) {
    return 0;
  }
  const std::uint64_t size = appender_.append({&entry, 1});
  queue_.relocate_other(entry.change, entry.location);
  if (on_move) {
    on_move({key.id, key.location, {}, true});
  }
  ++records_moved_;
  return size;
}

std::uint64_t Compactor::copy_part(const StoredBodies::Part& stored) {
  if (stored.record_size > writer_.free()) {
    return 0;
  }
  storage::Job* job = queue_.find_job(stored.body->job);
  if (job != nullptr && job->body_is_lost()) {
    return copy_job(*job);
  }
  std::optional<storage::SharedBody> block;
  std::uint32_t start = stored.offset;
  if (job == nullptr) {
    block = {stored.body->bytes.lock(), stored.body->size};
    storage::invariant(block->bytes != nullptr, "a part of a draft is live without its bytes");
  } else if (!job->body_is_on_disk()) {
    block = *job->shared_body();
  } else {
    block = pager_.take_part(stored);
    start = 0;
  }
  if (!block) {
    return 0;
  }
  ++records_moved_;
  return appender_.append(
      BodyPart{*stored.body, stored.offset, block->view().substr(start, stored.size)});
}

// A large body that an earlier start stored whole is split now, unless the disk is full. Then it is
// copied whole, for which the reserve has room.
std::uint64_t Compactor::copy_job(storage::Job& job) {
  if (job.id() == splitting_) {
    return split(job);
  }
  stop_splitting();
  storage::JobImage image = job.image();
  if (live_.parts_of(job) != nullptr && !job.body_is_lost()) {
    image = image.with_body_on_disk(job.body_size());
  } else if (job.body_is_on_disk()) {
    fetch_from(job);
    return 0;
  } else if (bodies_.is_for(image) && !space_.disk_is_full(queue_.now())) {
    splitting_ = job.id();
    split_body_ = *image.shared_body;
    return split(job);
  }
  const std::uint64_t size =
      live_.size_without_status(job) + size_of_status(image.status, image.created);
  return size <= writer_.free() ? copy(storage::JobAdded{image}, &job) : 0;
}

std::uint64_t Compactor::split(storage::Job& job) {
  const storage::SharedBody block = split_body_;
  const storage::JobImage image = job.image().with_body(block);
  const BodyWriter::Progress progress = bodies_.write(image, queue_.now());
  if (progress.admission != storage::Admission::granted) {
    return progress.written;
  }
  const std::uint64_t size = copy(storage::JobAdded{image}, &job);
  stop_splitting();
  return progress.written + size;
}

void Compactor::stop_splitting() {
  if (split_body_.bytes) {
    bodies_.abandon(std::exchange(split_body_, {}).bytes);
    splitting_ = {};
  }
}

void Compactor::fetch_from(storage::Job& job) try {
  storage::BodyCache& cache = queue_.bodies();
  if (storage::BodyCache::is_asked_for(job)) {
    return;
  }
  cache.plan_visit(job);
  std::uint64_t run = 0;
  live_.foresee_oldest(queue_, [&](storage::Job& next) {
    run += live_.parts_of(next) == nullptr ? cache.add_to_run(next) : 0;
    return run < cache.longest_run();
  });
} catch (const std::bad_alloc&) {
  // The next turn asks again.
  return;
}

std::uint64_t Compactor::copy(const storage::Change& whole, storage::Job* job) {
  storage::Journal::Entry entry{whole, job};
  const std::uint64_t size = appender_.append({&entry, 1});
  if (entry.location) {
    storage::Queue::relocate(*job, *entry.location, entry.body_address);
    queue_.bodies().end_visit(*job);
    if (on_move) {
      on_move({job->id(), job->location(), job->body_address()});
    }
  }
  ++records_moved_;
  return size;
}

}  // namespace haricot::binlog
