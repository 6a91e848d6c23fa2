#include "binlog/write/pager.hpp"

#include <fmt/format.h>

namespace haricot::binlog {
namespace {

using storage::BodyCache;
using storage::Job;

/// A task is done as a whole, so it is kept to a few milliseconds: by its bytes, by its seeks, and
/// by the work of allocating its blocks.
constexpr std::uint64_t task_bytes = 1U << 20;
constexpr std::size_t task_seeks = 32;
constexpr std::size_t task_bodies = 1024;

constexpr storage::Millis retry_for_memory{10};
constexpr storage::Millis pause_after_failure{100};
constexpr int burials_at_once = 64;

}  // namespace

std::string loss_text(Position record, std::string_view flaw) {
  return fmt::format("the body is lost: {}, offset {}: {}", segment_name(record.segment),
                     record.offset, flaw);
}

// Reading

// One slot is kept from reading ahead, so that a client never waits behind that.
bool Pager::has_slot(bool is_planned) const {
  return tasks_out_ < max_tasks && (!is_planned || planned_out_ + 1 < max_tasks);
}

std::optional<ReadTask> Pager::next_task(const BodyCache::AdmitRead& admit) {
  if (queue_.now() < paused_until_) {
    return std::nullopt;
  }
  for (const bool is_planned : {false, true}) {
    ReadTask task{.is_planned = is_planned};
    try {
      if (has_slot(is_planned)) {
        gather(task, admit);
      }
    } catch (const std::bad_alloc&) {
      paused_until_ = queue_.now() + retry_for_memory;
    }
    if (!task.targets.empty()) {
      ++tasks_out_;
      planned_out_ += is_planned ? 1 : 0;
      return task;
    }
  }
  return std::nullopt;
}

void Pager::gather(ReadTask& task, const BodyCache::AdmitRead& admit) {
  if (task.is_planned && wants_part()) {
    return add_part(task);
  }
  const BodyCache::AdmitRead admit_or_retry = [&](std::size_t size, bool is_demanded) {
    const bool is_admitted = admit(size, is_demanded);
    retry_at_ = is_admitted ? retry_at_ : queue_.now() + retry_for_memory;
    return is_admitted;
  };
  BodyCache& cache = queue_.bodies();
  std::uint64_t bytes = 0;
  std::size_t seeks = 0;
  while (bytes < task_bytes && seeks < task_seeks && task.targets.size() < task_bodies) {
    const auto read = task.is_planned ? cache.begin_planned(admit_or_retry)
                                      : cache.begin_demanded(admit_or_retry);
    if (!read) {
      return;
    }
    const std::size_t first = task.reads.size();
    add_body(task, *read);
    bytes += read->block.size;
    if (first == 0 || !PieceReader::adjoin(task.reads[first - 1].piece, task.reads[first].piece)) {
      ++seeks;
    }
  }
}

void Pager::add_body(ReadTask& task, const BodyCache::Read& read) {
  const std::size_t first = task.reads.size();
  try {
    for (const Piece& piece : live_.pieces_of(*read.job)) {
      task.reads.push_back({piece, read.block.bytes.get()});
    }
    task.targets.push_back({read.job->id(), read.block, task.reads.size() - first});
  } catch (const std::bad_alloc&) {
    task.reads.resize(first);
    give_back(read.job->id(), read.block);
    throw;
  }
}

void Pager::add_part(ReadTask& task) {
  const auto block = storage::SharedBody::allocate(part_->piece.size);
  Piece alone = part_->piece;
  alone.offset = 0;
  task.reads.push_back({alone, block.bytes.get()});
  task.targets.push_back({part_->job, block, 1});
  part_->block = block;
}

std::optional<storage::SharedBody> Pager::take_part(const StoredBodies::Part& part) {
  if (!part_ || part_->piece != part) {
    part_ = StagedPart{part.body->job, part};
  }
  return part_->is_read ? std::optional(std::exchange(part_, std::nullopt)->block) : std::nullopt;
}

void Pager::finish(ReadTask task) {
  --tasks_out_;
  planned_out_ -= task.is_planned ? 1 : 0;
  if (task.failure) {
    paused_until_ = queue_.now() + pause_after_failure;
    if (on_failure) {
      on_failure(*task.failure, queue_.now());
    }
  }
  std::span<const PieceRead> reads = task.reads;
  for (const ReadTask::Target& target : task.targets) {
    try {
      finish(target, reads.first(target.pieces), task.failure.has_value());
    } catch (const std::bad_alloc&) {
      give_back(target.job, target.block);
    }
    reads = reads.subspan(target.pieces);
  }
}

// Bytes that have passed their check are the body, even if compaction has moved it meanwhile.
void Pager::finish(const ReadTask::Target& target, std::span<const PieceRead> reads,
                   bool has_failed) {
  if (has_failed) {
    return give_back(target.job, target.block);
  }
  Loss loss{target.job, {}, target.block};
  std::ranges::copy_if(reads, std::back_inserter(loss.flawed),
                       [](const PieceRead& read) { return !read.flaw.empty(); });
  if (!loss.flawed.empty()) {
    losses_.push_back(std::move(loss));
  } else if (part_ && part_->block.bytes == target.block.bytes) {
    part_->is_read = true;
  } else if (Job* job = queue_.find_job(target.job);
             job != nullptr && BodyCache::is_reading(*job, target.block)) {
    queue_.take_body(*job);
  }
}

void Pager::give_back(storage::JobId id, const storage::SharedBody& block) {
  if (part_ && part_->block.bytes == block.bytes) {
    part_.reset();
  } else if (Job* job = queue_.find_job(id); job != nullptr && BodyCache::is_reading(*job, block)) {
    queue_.bodies().read_again(*job);
  }
}

// Losing

// A record that is no longer live may have been recycled under the read.
bool Pager::still_holds(Loss& loss) const {
  const Job* job = queue_.find_job(loss.job);
  const std::vector<Piece> pieces =
      job != nullptr && job->is_paged() ? live_.pieces_of(*job) : std::vector<Piece>();
  std::erase_if(loss.flawed, [&](const PieceRead& read) {
    return std::ranges::find(pieces, read.piece.record, &Piece::record) == pieces.end();
  });
  return !loss.flawed.empty();
}

// In the oldest segment the new record takes the place of compaction's copy, so it may use the
// reserve. Otherwise compaction could be waiting for it, and it for compaction.
bool Pager::has_room_for(const Loss& loss) const {
  const auto is_in_oldest = [&](const PieceRead& read) {
    return read.piece.record.segment <= writer_.first();
  };
  return space_.has_room(storage::Step::removal) ||
         (writer_.free() >= Budget::step && std::ranges::any_of(loss.flawed, is_in_oldest));
}

// A schedule's step is in the record of its job, which a start will now pass over. Without the
// step, that time would give a second job.
void Pager::store_progress_that_came_with(storage::JobId job) {
  for (const auto& [name, schedule] : queue_.schedules().all()) {
    if (schedule.progress.last_job != job) {
      continue;
    }
    storage::Journal::Entry entry{storage::ScheduleAdvanced{name, schedule.progress}};
    if (stored_size(entry.change) + max_damage_size <= writer_.free()) {
      appender_.append({&entry, 1});
    }
  }
}

void Pager::bury_lost() try {
  int burials = 0;
  for (auto loss = losses_.begin(); loss != losses_.end() && burials < burials_at_once;) {
    if (!has_room_for(*loss)) {
      ++loss;
      continue;
    }
    if (still_holds(*loss)) {
      Job& job = *queue_.find_job(loss->job);
      const PieceRead& first = loss->flawed.front();
      queue_.lose_body(job, loss_text(first.piece.record, first.flaw));
      store_progress_that_came_with(loss->job);
      for (const PieceRead& read : loss->flawed) {
        const Piece& piece = read.piece;
        if (writer_.free() >= max_damage_size) {
          appender_.append(
              DamagedRange{piece.record, writer_.end_of(piece.record, piece.head + piece.size)});
        }
      }
      // Until a checkpoint is past it, a start would take the damage for a torn tail.
      syncer_.pin_checkpoint(queue_.now());
      ++burials;
      if (on_loss) {
        on_loss(job);
      }
    }
    give_back(loss->job, loss->block);
    loss = losses_.erase(loss);
  }
} catch (const std::bad_alloc&) {
  paused_until_ = queue_.now() + pause_after_failure;
}

storage::TimePoint Pager::next_deadline() const {
  const BodyCache& cache = queue_.bodies();
  if (std::ranges::any_of(losses_, [&](const Loss& loss) { return has_room_for(loss); })) {
    return std::max(queue_.now(), paused_until_);
  }
  const bool has_work = (cache.has_demands() && has_slot(false)) ||
                        ((cache.has_plans() || wants_part()) && has_slot(true));
  return has_work ? std::max({queue_.now(), retry_at_, paused_until_}) : storage::never;
}

}  // namespace haricot::binlog
