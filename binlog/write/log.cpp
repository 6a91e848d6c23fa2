// The log's journal side: claiming room, and turning changes into records.
#include "binlog/write/log.hpp"

namespace haricot::binlog {
namespace {

using storage::Admission;

/// With more finished segments waiting for a sync, clients wait for the disk.
constexpr std::size_t max_backlog = 2;

/// Compaction moves this much for each byte that clients write. While it crosses a log that is all
/// live, clients then add a quarter to it.
constexpr std::uint64_t compaction_pace = 4;

/// Callers take `std::bad_alloc` to mean that nothing happened. Here the queue has changed already.
template <class Step>
auto or_fail(Step step) {
  try {
    return step();
  } catch (const std::bad_alloc&) {
    throw std::system_error(ENOMEM, std::generic_category(), "cannot record a change");
  }
}

}  // namespace

Log::Log(Disk& disk, storage::Queue& queue, LogSettings settings, WallClock clock,
         Recovered recovered)
    : disk_(disk),
      queue_(queue),
      settings_(settings),
      clock_(clock),
      checkpoint_file_(std::move(recovered.checkpoint_file)),
      checkpoint_(checkpoint_file_.checkpoint()),
      live_(std::move(recovered.live)),
      writer_(disk, checkpoint_.salt, checkpoint_.synced, recovered.segments),
      commit_point_(checkpoint_.synced),
      retired_(recovered.retired.begin(), recovered.retired.end()),
      sync_begun_(checkpoint_.synced) {}

LogFigures Log::figures() const {
  std::uint64_t file_bytes = writer_.file_bytes();
  for (const SegmentFile& segment : retired_) {
    file_bytes += segment.size;
  }
  return {writer_.first(), end().segment, records_written_,
          records_moved_,  file_bytes,    live_.live_bytes()};
}

Budget Log::room() const {
  return {writer_.capacity(), writer_.free(),         live_.live_bytes(),
          live_.largest(),    writer_.largest_size(), writer_.count()};
}

bool Log::has_room() const {
  return writer_.backlog() <= max_backlog && room().allows_step();
}

Admission Log::admit(const storage::JobImage& job) {
  return claim(stored_size(job), writer_.largest_size() / 4);
}

// Settings get a little further than jobs, so that an operator can still act on a full disk.
Admission Log::admit(const storage::TubeImage& tube) {
  if (tube.plain() && live_.size_of_tube(tube.name) == 0) {
    return Admission::granted;
  }
  if (tube.plain() || stored_size(tube) <= live_.size_of_tube(tube.name)) {
    return has_room() ? Admission::granted : Admission::later;
  }
  return claim(stored_size(tube), writer_.largest_size() / 8);
}

bool Log::is_too_full_for(std::uint64_t body_size) const {
  const Budget now = room();
  const std::uint64_t needed =
      now.free_needed(body_size + Budget::step, writer_.largest_size() / 4);
  // Short of its target the log keeps asking the disk, also once `full_until_` has passed.
  const bool still_asking = full_until_ != storage::TimePoint::min() && now.free < target_free(now);
  return still_asking && !now.affords(needed) && !now.worth_compacting_for(needed);
}

Admission Log::claim(std::uint64_t size, std::uint64_t slack) {
  const Budget now = room();
  const std::uint64_t needed = now.free_needed(size, slack);
  if (now.affords(needed)) {
    return writer_.backlog() <= max_backlog ? Admission::granted : Admission::later;
  }
  if (queue_.now() < full_until_ && !now.worth_compacting_for(needed) && retired_.empty()) {
    return Admission::refused;
  }
  const std::uint64_t garbage_short =
      now.largest_segment - std::min(now.largest_segment, now.garbage());
  wanted_free_ = std::max(wanted_free_, needed + garbage_short);
  return Admission::later;
}

void Log::job_added(storage::Job& job) {
  store(job, job.image());
  commit();
}

void Log::job_reserved(const storage::Job& job) {
  append({RecordType::reservation, job.id()});
}

void Log::job_changed(const storage::Job& job) {
  append({job.id(), job.status(), clock_});
  commit();
}

void Log::job_rewritten(storage::Job& job, std::size_t old_error_size) {
  const storage::JobImage image = job.image();
  live_.drop(job, stored_size(image) - image.error.size() + old_error_size);
  store(job, image);
  commit();
}

void Log::job_deleted(const storage::Job& job) {
  append({RecordType::deletion, job.id()});
  live_.drop(job, stored_size(job.image()));
  commit();
}

void Log::tube_changed(const storage::TubeImage& tube) {
  if (!tube.plain() || live_.size_of_tube(tube.name) > 0) {
    store(tube);
    commit();
  }
}

void Log::store(storage::Job& job, const storage::JobImage& image) {
  const std::uint32_t segment = append({image, clock_});
  or_fail([&] { live_.add(job, segment, stored_size(image)); });
}

void Log::store(const storage::TubeImage& tube) {
  const std::uint32_t segment = append({tube, clock_});
  live_.drop_tube(tube.name);
  if (!tube.plain()) {
    or_fail([&] { live_.add_tube(tube.name, segment, stored_size(tube)); });
  }
}

std::uint32_t Log::append(const EncodedRecord& record) {
  const std::uint64_t free_before = writer_.free();
  const std::uint32_t segment =
      or_fail([&] { return writer_.append(record.pieces(), queue_.highest_id()); });
  debt_ += compaction_pace * (free_before - writer_.free());
  ++records_written_;
  return segment;
}

void Log::commit() {
  commit_point_ = end();
}

void Log::flush() {
  writer_.flush();
  records_flushed_ = records_written_;
  if (sync_deadline_ == storage::never && end() > sync_begun_ && settings_.sync_interval) {
    // Under `always_sync` this is for reservations alone, which no reply waits to see synced.
    const storage::Duration interval =
        settings_.always_sync() ? *LogSettings().sync_interval : *settings_.sync_interval;
    sync_deadline_ = queue_.now() + interval / 5 * 4;
  }
}

}  // namespace haricot::binlog
