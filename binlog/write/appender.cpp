#include "binlog/write/appender.hpp"

namespace haricot::binlog {
namespace {

/// See `Journal::Batch`.
bool can_be_counted(storage::Journal::Batch batch) {
  const auto may_lead = [](const storage::Change& change) {
    return std::holds_alternative<storage::ErrorChanged>(change) ||
           std::holds_alternative<storage::AttemptsChanged>(change) ||
           std::holds_alternative<storage::JobMoved>(change);
  };
  for (auto later = batch.begin(); later != batch.end(); ++later) {
    const storage::Change& change = later->change;
    const bool may_follow = may_lead(change) || std::holds_alternative<storage::JobChanged>(change);
    const auto conflicts = [&](const storage::Journal::Entry& earlier) {
      return subject_of(earlier.change) == subject_of(change) &&
             (!may_lead(earlier.change) || !may_follow || earlier.change.index() == change.index());
    };
    if (subject_of(change) != storage::JobId{} && std::any_of(batch.begin(), later, conflicts)) {
      return false;
    }
  }
  return true;
}

bool is_of_a_usual_job(const storage::Change& change) {
  return std::holds_alternative<storage::JobAdded>(change) ||
         std::holds_alternative<storage::JobReserved>(change) ||
         std::holds_alternative<storage::JobRemoved>(change);
}

/// For a record that ends in these bytes.
storage::BodyAddress address_in(const Writer::Appended& frame, std::string_view bytes) {
  return {frame.start.offset,
          static_cast<std::uint32_t>(frame.size - frame_header_size - bytes.size())};
}

/// Callers would take `std::bad_alloc` to mean that nothing happened, but part of the batch may be
/// in the log.
std::system_error cannot_record() {
  return {ENOMEM, std::generic_category(), "cannot record a change"};
}

}  // namespace

[[gnu::noinline]] bool Appender::must_store(const storage::Change& change) const {
  if (const auto record = storage::NamedRecord::of(change)) {
    return !record->is_empty || live_.size_of(*record) > 0;
  }
  if (const auto* issued = std::get_if<storage::IdsIssued>(&change)) {
    return issued->highest > highest_id_;
  }
  // A start frees all reservations, sees by the clock which delays are over, and ends drain mode.
  return !std::holds_alternative<storage::JobTouched>(change) &&
         !std::holds_alternative<storage::DelayEnded>(change) &&
         !std::holds_alternative<storage::DrainChanged>(change);
}

// A copy has a head checksum only if the record before it had, so that compaction needs no more
// room than it frees.
void Appender::encode(const storage::Journal::Entry& entry, Placement& placement) {
  const auto* added = std::get_if<storage::JobAdded>(&entry.change);
  if (added == nullptr) {
    return encoder_.add(entry.change, clock_);
  }
  const storage::JobImage& job = added->job;
  const StoredBodies& bodies = live_.bodies();
  const auto* body =
      job.size_on_disk > 0 ? bodies.of_job(job.id) : bodies.draft_in(job.shared_body);
  if (body != nullptr || job.size_on_disk > 0) [[unlikely]] {
    storage::invariant(body != nullptr && body->is_whole(), "a job is stored before its body");
    placement.body = body->number;
    return encoder_.add(job, body->number, clock_);
  }
  const bool had_a_body =
      entry.job != nullptr && entry.job->body_size() > storage::Job::largest_unpaged_body;
  placement.has_head_checksum =
      (had_a_body ? LiveIndex::has_head_checksum(entry.job->location()) : pages_) &&
      job.body.size() > storage::Job::largest_unpaged_body;
  placement.has_head_checksum ? encoder_.add_with_head_checksum(job, clock_)
                              : encoder_.add(entry.change, clock_);
}

std::uint64_t Appender::append(storage::Journal::Batch batch) try {
  storage::invariant(batch.size() == 1 || can_be_counted(batch), "a batch changes a job twice");
  bool any = false;
  Placement placement;
  encoder_.clear();
  for (const storage::Journal::Entry& entry : batch) {
    if (is_of_a_usual_job(entry.change) || must_store(entry.change)) {
      encode(entry, placement);
      any = true;
    }
    highest_id_ = std::max(highest_id_, highest_id_in(entry.change));
  }
  if (!any) {
    return 0;
  }
  const Writer::Appended frame = writer_.append(encoder_.pieces(), highest_id_);
  ++appended_;
  placement.segment = frame.start.segment;
  for (storage::Journal::Entry& entry : batch) {
    if (entry.kept_key != nullptr) [[unlikely]] {
      live_.drop_key(*entry.kept_key);
    }
    if (const auto location = live_.count(entry.change, entry.job, placement)) {
      entry.location = *location;
    }
  }
  if (const auto* added = pages_ ? std::get_if<storage::JobAdded>(&batch[0].change) : nullptr;
      added != nullptr && placement.body == BodyNumber{}) {
    batch[0].body_address = address_in(frame, added->job.body);
  }
  return frame.size;
} catch (const std::bad_alloc&) {
  throw cannot_record();
}

std::uint64_t Appender::append(const BodyPart& part) try {
  const auto& earlier = live_.bodies().find(part.body.number)->parts;
  const auto old = earlier.find(part.offset);
  const bool has_head_checksum = old != earlier.end() ? old->second->has_head_checksum : pages_;
  encoder_.clear();
  has_head_checksum ? encoder_.add_with_head_checksum(part) : encoder_.add(part);
  const Writer::Appended frame = writer_.append(encoder_.pieces(), highest_id_);
  ++appended_;
  live_.count(part, {frame.start.segment, {}, address_in(frame, part.bytes), has_head_checksum});
  return frame.size;
} catch (const std::bad_alloc&) {
  throw cannot_record();
}

void Appender::append(const DamagedRange& range) try {
  const std::string payload = binlog::encode(range);
  writer_.append(std::array{std::string_view(payload)}, highest_id_);
  ++appended_;
} catch (const std::bad_alloc&) {
  throw cannot_record();
}

void Appender::flush() {
  writer_.flush();
  written_ = appended_;
}

}  // namespace haricot::binlog
