#include "binlog/write/appender.hpp"

namespace haricot::binlog {
namespace {

/// See `Journal::Batch`.
bool can_be_counted(storage::Journal::Batch batch) {
  std::map<storage::JobId, const storage::Change*> last_change;
  return std::ranges::all_of(batch, [&](const storage::Journal::Entry& entry) {
    const storage::JobId id = subject_of(entry.change);
    const storage::Change* earlier = std::exchange(last_change[id], &entry.change);
    return id == storage::JobId{} || earlier == nullptr ||
           (std::holds_alternative<storage::ErrorChanged>(*earlier) &&
            std::holds_alternative<storage::JobChanged>(entry.change));
  });
}

/// Callers would take `std::bad_alloc` to mean that nothing happened, but part of the batch may be
/// in the log.
std::system_error cannot_record() {
  return {ENOMEM, std::generic_category(), "cannot record a change"};
}

}  // namespace

bool Appender::must_store(const storage::Change& change) const {
  if (const auto tube = LiveIndex::tube_record_of(change)) {
    return !tube->is_plain || live_.size_of_tube(tube->name) > 0;
  }
  if (const auto* issued = std::get_if<storage::IdsIssued>(&change)) {
    return issued->highest > highest_id_;
  }
  // A start frees all reservations, sees by the clock which delays are over, and ends drain mode.
  return !std::holds_alternative<storage::JobTouched>(change) &&
         !std::holds_alternative<storage::DelayEnded>(change) &&
         !std::holds_alternative<storage::DrainChanged>(change);
}

void Appender::encode(const storage::Change& change) {
  const auto* added = std::get_if<storage::JobAdded>(&change);
  if (const auto* body = added != nullptr ? live_.bodies().find(added->job.shared_body) : nullptr) {
    storage::invariant(body->is_whole(), "a job is stored before all parts of its body");
    encoder_.add(added->job, body->number, clock_);
  } else {
    encoder_.add(change, clock_);
  }
}

std::uint64_t Appender::append(storage::Journal::Batch batch) try {
  storage::invariant(batch.size() == 1 || can_be_counted(batch), "a batch changes a job twice");
  bool any = false;
  encoder_.clear();
  for (const storage::Journal::Entry& entry : batch) {
    if (must_store(entry.change)) {
      encode(entry.change);
      any = true;
    }
    highest_id_ = std::max(highest_id_, highest_id_in(entry.change));
  }
  if (!any) {
    return 0;
  }
  const auto [segment, size] = writer_.append(encoder_.pieces(), highest_id_);
  ++appended_;
  for (storage::Journal::Entry& entry : batch) {
    entry.location = live_.count(entry.change, entry.job, segment);
  }
  return size;
} catch (const std::bad_alloc&) {
  throw cannot_record();
}

std::uint64_t Appender::append(const BodyPart& part) try {
  encoder_.clear();
  encoder_.add(part);
  const auto [segment, size] = writer_.append(encoder_.pieces(), highest_id_);
  ++appended_;
  live_.count(part, segment);
  return size;
} catch (const std::bad_alloc&) {
  throw cannot_record();
}

void Appender::flush() {
  writer_.flush();
  written_ = appended_;
}

}  // namespace haricot::binlog
