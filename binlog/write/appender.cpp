#include "binlog/write/appender.hpp"

namespace haricot::binlog {

bool Appender::must_store(const storage::Change& change) const {
  if (const auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    return !tube->plain() || live_.size_of_tube(tube->name) > 0;
  }
  // A start frees all reservations, sees by the clock which delays are over, and ends drain mode.
  // The highest id is in the checkpoint.
  return !std::holds_alternative<storage::JobTouched>(change) &&
         !std::holds_alternative<storage::DelayEnded>(change) &&
         !std::holds_alternative<storage::DrainChanged>(change) &&
         !std::holds_alternative<storage::IdsIssued>(change);
}

std::uint64_t Appender::append(storage::Journal::Batch batch) try {
  bool any = false;
  encoder_.clear();
  for (const storage::Journal::Entry& entry : batch) {
    highest_id_ = std::max(highest_id_, subject_of(entry.change));
    if (must_store(entry.change)) {
      encoder_.add(entry.change, clock_);
      any = true;
    }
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
  // Callers would take that to mean that nothing happened, but part of the batch may be in the log.
  throw std::system_error(ENOMEM, std::generic_category(), "cannot record a change");
}

void Appender::flush() {
  writer_.flush();
  written_ = appended_;
}

}  // namespace haricot::binlog
