#include "binlog/recover/replay.hpp"

#include <utility>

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

void catch_up(storage::Pause& pause, TimePoint now) {
  pause.until = std::min(pause.until, now + pause.length);
  pause = pause.until > now ? pause : storage::Pause();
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
    catch_up(tube->pause, now);
  } else if (auto* all = std::get_if<storage::SuspensionChanged>(&change)) {
    catch_up(all->suspension.pause, now);
  }
}

[[gnu::flatten]] bool Replay::apply(const Reader::Entry& entry) {
  const Decoding decoding = decoder_.decode(entry.payload, clock_);
  if (decoding == Decoding::too_new) {
    throw written_by_newer(disk_.path(segment_name(entry.start.segment)), entry.start.offset);
  }
  const std::optional<BodyPart>& part = decoder_.part();
  const std::optional<BodyInParts>& body = decoder_.body();
  if (part) [[unlikely]] {
    return apply_part(*part, entry.start.segment);
  }
  if (body) [[unlikely]] {
    return apply_job(*body, entry.start.segment);
  }
  for (storage::Change& change : decoder_.changes()) {
    apply(change, entry.start.segment);
  }
  return decoding == Decoding::ok;
}

void Replay::apply(storage::Change& change, std::uint32_t segment) {
  const storage::Job* before = queue_.find_job(subject_of(change));
  auto* reservation = std::get_if<storage::JobReserved>(&change);
  if (reservation != nullptr && reservation->reserves == 0 && before != nullptr) {
    count_on(*reservation, *before);
  }
  catch_up(change, queue_.now());
  const auto location = live_.count(change, before, segment);
  if (storage::Job* job = queue_.apply(change); job != nullptr && location) {
    storage::Queue::relocate(*job, *location);
  }
}

storage::SharedBody Replay::block_of(BodyInParts body) {
  if (const StoredBodies::Body* known = live_.bodies().find(body.number)) {
    return {known->size == body.size ? known->bytes.lock() : nullptr, body.size};
  }
  if (body.size < storage::Job::shared_body_size) {
    return {};
  }
  const storage::SharedBody& block = unclaimed_[body.number] =
      storage::SharedBody::allocate(body.size);
  live_.bodies().add(body.number, block);
  return block;
}

[[gnu::noinline]] bool Replay::apply_part(const BodyPart& part, std::uint32_t segment) {
  const storage::SharedBody block = block_of(part.body);
  if (block.bytes) {
    part.bytes.copy(block.bytes.get() + part.offset, part.bytes.size());
    live_.count(part, segment);
  }
  return block.bytes != nullptr;
}

[[gnu::noinline]] bool Replay::apply_job(BodyInParts body, std::uint32_t segment) {
  storage::JobImage image = std::get<storage::JobAdded>(decoder_.changes().front()).job;
  const storage::SharedBody block = block_of(body);
  if (!block.bytes ||
      (live_.is_in_parts(&block) && live_.bodies().find(body.number)->job != image.id)) {
    return false;
  }
  image.body = block.view();
  image.shared_body = &block;
  storage::Change change = storage::JobAdded{image};
  apply(change, segment);
  unclaimed_.erase(body.number);
  return true;
}

std::vector<storage::JobId> Replay::finish() {
  for (const auto& entry : std::exchange(unclaimed_, {})) {
    live_.drop_body(*live_.bodies().find(entry.first));
  }
  std::vector<storage::JobId> lost;
  for (const auto& entry : live_.bodies().all()) {
    if (!entry.second.is_whole()) {
      lost.push_back(entry.second.job);
    }
  }
  for (const storage::JobId id : lost) {
    storage::Change removal = storage::JobRemoved{id};
    apply(removal, 0);
  }
  return lost;
}

}  // namespace haricot::binlog
