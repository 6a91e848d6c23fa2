#include "binlog/write/log.hpp"

namespace haricot::binlog {

Log::Log(Disk& disk, storage::Queue& queue, LogSettings settings, storage::WallClock clock,
         LogFiles files)
    : disk_(disk),
      queue_(queue),
      settings_(settings),
      torn_bytes_(files.torn_bytes),
      live_(std::move(files.live)),
      writer_(disk, files.checkpoint_file.checkpoint().salt,
              files.progress ? files.progress->end : files.checkpoint_file.checkpoint().synced,
              files.segments),
      appender_(writer_, live_, clock,
                files.progress ? files.progress->highest_id
                               : files.checkpoint_file.checkpoint().highest_id,
                settings.max_disk.has_value()),
      space_(writer_, live_, settings_, files.retired, disk.available(),
             checkpoint_file_size + torn_bytes_),
      syncer_(std::move(files.checkpoint_file), writer_, appender_, settings_),
      bodies_(settings_, live_, appender_, space_, syncer_),
      pager_(queue, writer_, live_, appender_, space_, syncer_),
      compactor_(queue, writer_, live_, appender_, space_, bodies_, pager_) {
  if (const std::optional<LogProgress>& progress = files.progress) {
    for (std::uint32_t i = 0; i < progress->unsynced_segments; ++i) {
      writer_.add_unsynced(checkpoint().synced.segment + i);
    }
    appender_.count_on_from(progress->appended);
    syncer_.count_on_from(progress->synced, progress->sync_required, queue.now());
    compactor_.count_on_from(progress->records_moved);
    last_repair_ = progress->appended;
  }
}

LogImage Log::image() {
  storage::invariant(!task_out_, "a log is handed over while a task is out");
  flush();
  LogImage image{
      .salt = checkpoint().salt,
      .index = live_.image(),
      .progress = {end(), appender_.highest_id(), appended(), synced(), sync_required(),
                   static_cast<std::uint32_t>(writer_.backlog()), compactor_.records_moved()},
      .segment_sizes = {writer_.sizes().begin(), writer_.sizes().end()},
      .free_slot = syncer_.file().free_slot(),
      .torn_bytes = torn_bytes_};
  for (const SegmentFile& segment : space_.retired()) {
    image.retired_numbers.push_back(segment.number);
    image.retired_sizes.push_back(segment.size);
  }
  return image;
}

storage::Admission Log::admit(const Entry& entry) {
  const auto* added = std::get_if<storage::JobAdded>(&entry.change);
  if (added != nullptr && space_.must_shrink()) [[unlikely]] {
    return storage::Admission::refused;
  }
  if (added == nullptr || !bodies_.is_for(added->job)) {
    return space_.admit(entry, queue_.now());
  }
  const BodyWriter::Progress progress = bodies_.write(added->job, queue_.now());
  compactor_.note_written(progress.written);
  return progress.admission;
}

void Log::compact() {
  bodies_.drop_abandoned();
  space_.begin_round();
  pager_.bury_lost();
  compactor_.run_slice();
}

// Flattened, since every change passes through it and its parts are many small calls.
[[gnu::flatten]] void Log::append(Batch batch) {
  const std::uint64_t size = appender_.append(batch);
  compactor_.note_written(size);
  // A lost reservation leaves the job ready, as a restart would have made it anyway.
  const bool is_reservation =
      batch.size() == 1 && std::holds_alternative<storage::JobReserved>(batch.front().change);
  if (size == 0 || is_reservation) {
    return;
  }
  syncer_.require_sync();
  if (const Entry& first = batch.front();
      first.job != nullptr && first.job->counters().reserves == 0 &&
      !std::holds_alternative<storage::JobRemoved>(first.change)) {
    last_repair_ = appended();
  }
}

void Log::flush() {
  appender_.flush();
  syncer_.note_flush(queue_.now());
}

LogFigures Log::figures() const {
  return {writer_.first(),     end().segment,     appended(), compactor_.records_moved(),
          space_.file_bytes(), live_.live_bytes()};
}

storage::TimePoint Log::next_deadline() const {
  if (written() < appended() || compactor_.has_work()) {
    return queue_.now();
  }
  const storage::TimePoint reads = settings_.max_disk ? pager_.next_deadline() : storage::never;
  return task_out_ ? reads
                   : std::min({reads, syncer_.next_deadline(), space_.next_deadline(queue_.now())});
}

std::optional<ReadTask> Log::next_read(const storage::BodyCache::AdmitRead& admit) {
  std::optional<ReadTask> task = pager_.next_task(admit);
  if (task) {
    flush();
  }
  return task;
}

std::optional<DiskTask> Log::next_task() {
  if (task_out_) {
    return std::nullopt;
  }
  // When a sync and work on the files are both due they take turns, so that neither starves.
  const bool sync_due = syncer_.is_due(queue_.now());
  std::optional<DiskTask> task;
  if (!sync_due || last_task_was_sync_) {
    task = space_.next_task(queue_.now(), checkpoint().first_segment);
  }
  if (task && std::holds_alternative<RemoveTask>(*task) && synced() < appended()) {
    flush();
    std::get<RemoveTask>(*task).unsynced = writer_.unsynced();
  }
  last_task_was_sync_ = !task && sync_due;
  if (last_task_was_sync_) {
    task = syncer_.begin();
  }
  task_out_ = task.has_value();
  return task;
}

void Log::finish(const DiskTask& task) {
  task_out_ = false;
  space_.finish(task, queue_.now());
  if (const auto* sync = std::get_if<SyncTask>(&task)) {
    syncer_.finish(*sync);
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

void Log::enter_stage(Checkpoint::Stage stage, std::uint32_t fingerprint) {
  DiskTask sync = syncer_.begin();
  run(sync);
  finish(sync);
  syncer_.store_stage(stage, fingerprint);
}

void Log::close() {
  enter_stage(Checkpoint::Stage::live);
  // The other slot too, so that damage to either leaves an exact checkpoint.
  syncer_.store_stage(Checkpoint::Stage::live, 0);
}

}  // namespace haricot::binlog
