#include "binlog/recover/replay.hpp"

namespace haricot::binlog {
namespace {

using storage::JobState;
using storage::TimePoint;

void catch_up(storage::JobStatus& status, TimePoint now) {
  const bool delayed = status.state == JobState::delayed;
  status.at = std::min(status.at, delayed ? now + status.delay : now);
  if (delayed && status.at <= now) {
    status.state = JobState::ready;
  }
  status.failed_at = std::min(status.failed_at, now);
}

/// Format 1 stored no counts with a reservation. A job that is reserved already was freed by a
/// restart in between, which took that attempt off.
void count_on(storage::JobReserved& reservation, const storage::Job& job) {
  reservation.reserves = job.counters().reserves + 1;
  reservation.attempts = job.counters().attempts + (job.state() == JobState::reserved ? 0 : 1);
}

}  // namespace

void catch_up(storage::Change& change, TimePoint now) {
  if (auto* added = std::get_if<storage::JobAdded>(&change)) {
    added->job.created = std::min(added->job.created, now);
    catch_up(added->job.status, now);
  } else if (auto* changed = std::get_if<storage::JobChanged>(&change)) {
    catch_up(changed->status, now);
  } else if (auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    tube->pause.until = std::min(tube->pause.until, now + tube->pause.length);
    tube->pause = tube->pause.until > now ? tube->pause : storage::Pause();
  }
}

[[gnu::flatten]] bool Replay::apply(const Reader::Entry& entry) {
  const Decoding decoding = decoder_.decode(entry.payload, clock_);
  if (decoding == Decoding::too_new) {
    throw written_by_newer(disk_.path(segment_name(entry.start.segment)), entry.start.offset);
  }
  for (storage::Change& change : decoder_.changes()) {
    const storage::Job* before = queue_.find_job(subject_of(change));
    auto* reservation = std::get_if<storage::JobReserved>(&change);
    if (reservation != nullptr && reservation->reserves == 0 && before != nullptr) {
      count_on(*reservation, *before);
    }
    catch_up(change, queue_.now());
    const auto location = live_.count(change, before, entry.start.segment);
    if (storage::Job* job = queue_.apply(change); job != nullptr && location) {
      storage::Queue::relocate(*job, *location);
    }
  }
  return decoding == Decoding::ok;
}

}  // namespace haricot::binlog
