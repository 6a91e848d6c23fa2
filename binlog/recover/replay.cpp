#include "binlog/recover/replay.hpp"

#include <utility>

#include "binlog/write/pager.hpp"

namespace haricot::binlog {
namespace {

using storage::JobState;
using storage::TimePoint;

/// In a queue that pages. The reader holds a larger one already, and a copy would pass the limit.
constexpr std::size_t largest_copied_body = 1U << 20;

void catch_up(storage::JobStatus& status, TimePoint now) {
  const bool delayed = status.state == JobState::delayed;
  status.at = std::min(status.at, delayed ? now + status.delay : now);
  // One that may have to take a place in an ordered tube is left to the queue's timers.
  if (delayed && !status.is_waiting && status.at <= now && status.place == storage::JobId{}) {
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
  } else if (auto* removed = std::get_if<storage::JobRemoved>(&change);
             removed != nullptr && removed->finish &&
             removed->finish->at + removed->finish->keep <= now) {
    removed->finish.reset();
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
    return apply_part(*part, entry);
  }
  if (body) [[unlikely]] {
    return apply_job(*body, entry.start.segment);
  }
  for (storage::Change& change : decoder_.changes()) {
    auto* added = std::get_if<storage::JobAdded>(&change);
    const std::string_view bytes = added != nullptr ? added->job.body : std::string_view();
    if (bytes.size() > largest_copied_body && queue_.bodies().is_on()) [[unlikely]] {
      added->job = added->job.with_body_on_disk(bytes.size());
    }
    apply(change, placement_of(entry, bytes));
    if (added != nullptr && entry.has_damaged_body) [[unlikely]] {
      damaged_jobs_[added->job.id] = entry.start;
    }
  }
  return decoding == Decoding::ok;
}

Placement Replay::placement_of(const Reader::Entry& entry, std::string_view bytes) const {
  const auto head = bytes.empty() ? 0 : bytes.data() - entry.payload.data();
  if (head > storage::BodyAddress::max_head && queue_.bodies().is_on()) [[unlikely]] {
    throw written_by_newer(disk_.path(segment_name(entry.start.segment)), entry.start.offset);
  }
  return {.segment = entry.start.segment,
          .address = {entry.start.offset, static_cast<std::uint32_t>(head)},
          .has_head_checksum = decoder_.has_head_checksum()};
}

void Replay::apply(storage::Change& change, const Placement& placement) {
  const storage::Job* before = queue_.find_job(subject_of(change));
  auto* reservation = std::get_if<storage::JobReserved>(&change);
  if (reservation != nullptr && reservation->reserves == 0 && before != nullptr) {
    count_on(*reservation, *before);
  }
  catch_up(change, queue_.now());
  if (auto* removed = std::get_if<storage::JobRemoved>(&change);
      removed != nullptr && damaged_jobs_.contains(removed->id)) {
    removed->finish.reset();
  }
  if (const storage::KeptKey* key = queue_.kept_key_in(change)) {
    live_.drop_key(*key);
  }
  const auto location = live_.count(change, before, placement);
  storage::Job* job = queue_.apply(change);
  if (!location) {
    return;
  }
  if (job == nullptr) {
    return queue_.relocate_other(change, location);
  }
  if (std::holds_alternative<storage::JobAdded>(change)) {
    storage::Queue::relocate(*job, *location, placement.address);
    if (!damaged_jobs_.empty()) [[unlikely]] {
      damaged_jobs_.erase(job->id());
    }
  } else {
    storage::Queue::relocate(*job, *location);
  }
}

StoredBodies::Body* Replay::body_named(BodyInParts named) {
  if (StoredBodies::Body* known = live_.bodies().find(named.number)) {
    return known->size == named.size ? known : nullptr;
  }
  if (named.size < storage::Job::shared_body_size) {
    return nullptr;
  }
  unclaimed_[named.number] =
      queue_.bodies().is_on() ? storage::SharedBody() : storage::SharedBody::allocate(named.size);
  return &live_.bodies().add(named);
}

const storage::SharedBody* Replay::block_of(const StoredBodies::Body& body) const {
  if (queue_.bodies().is_on()) {
    return nullptr;
  }
  const storage::Job* job = queue_.find_job(body.job);
  return job != nullptr ? job->shared_body() : &unclaimed_.at(body.number);
}

[[gnu::noinline]] bool Replay::apply_part(const BodyPart& part, const Reader::Entry& entry) {
  const StoredBodies::Body* body = body_named(part.body);
  if (body == nullptr) {
    return false;
  }
  if (const storage::SharedBody* block = block_of(*body)) {
    part.bytes.copy(block->bytes.get() + part.offset, part.bytes.size());
  }
  live_.count(part, placement_of(entry, part.bytes));
  damaged_parts_.erase({body->number, part.offset});
  if (entry.has_damaged_body) {
    damaged_parts_[{body->number, part.offset}] = entry.start;
  }
  return true;
}

[[gnu::noinline]] bool Replay::apply_job(BodyInParts named, std::uint32_t segment) {
  const storage::JobImage image =
      std::get<storage::JobAdded>(decoder_.changes().front()).job.without_body();
  const StoredBodies::Body* body = body_named(named);
  if (body == nullptr || (body->job != storage::JobId{} && body->job != image.id)) {
    return false;
  }
  const storage::SharedBody* present = block_of(*body);
  // A copy, since the job that has it may be about to be replaced.
  const storage::SharedBody block = present != nullptr ? *present : storage::SharedBody();
  storage::Change change =
      storage::JobAdded{block.bytes ? image.with_body(block) : image.with_body_on_disk(named.size)};
  apply(change, {segment, named.number});
  unclaimed_.erase(named.number);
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
    apply(removal, {});
  }
  return lost;
}

// The log is not told. Until compaction has moved the job, the next start finds the same, and so
// the job's parts stay live until then.
std::vector<DamagedBody> Replay::bury_damaged() {
  for (const auto& [part, record] : damaged_parts_) {
    if (const StoredBodies::Body* body = live_.bodies().find(part.first)) {
      damaged_jobs_.emplace(body->job, record);
    }
  }
  std::vector<DamagedBody> buried;
  for (const auto& [id, record] : damaged_jobs_) {
    if (storage::Job* job = queue_.find_job(id)) {
      const std::string error = loss_text(record, PieceReader::fails_checksum);
      const Placement was = live_.placement_of(*job);
      const auto location = live_.count(storage::JobAdded{queue_.image_after_loss(*job, error)},
                                        job, {was.segment, was.body});
      queue_.lose_body(*job, error);
      storage::Queue::relocate(*job, location.value());
      buried.push_back({id, record});
    }
  }
  return buried;
}

}  // namespace haricot::binlog
