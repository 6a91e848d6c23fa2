#include "binlog/recover/replay.hpp"

namespace haricot::binlog {

const Record* Replay::apply(const Reader::Entry& entry) {
  if (!decode(entry.payload, clock_, record_)) {
    return nullptr;
  }
  if (record_.type == RecordType::tube) {
    apply_to_tube(entry);
  } else {
    apply_to_job(entry);
  }
  return &record_;
}

void Replay::apply_to_job(const Reader::Entry& entry) {
  const RecordType type = record_.type;
  const bool is_new = record_.job.id > queue_.highest_id();
  queue_.restore_highest_id(record_.job.id);
  if (storage::Job* job = is_new ? nullptr : queue_.find_job(record_.job.id)) {
    if (type == RecordType::status) {
      queue_.restore(*job, record_.job.status);
    } else if (type == RecordType::reservation) {
      queue_.restore_reservation(*job);
    } else {
      live_.drop(*job, stored_size(job->image()));
      queue_.flush(*job);
    }
  }
  if (type == RecordType::job) {
    live_.add(queue_.restore(record_.job), entry.start.segment, stored_size(record_.job));
  }
}

void Replay::apply_to_tube(const Reader::Entry& entry) {
  const std::string& name = record_.tube.name;
  queue_.restore(record_.tube);
  live_.drop_tube(name);
  if (const storage::Tube* tube = queue_.find_tube(name); tube != nullptr && !tube->plain()) {
    live_.add_tube(name, entry.start.segment, stored_size(*tube));
  }
}

}  // namespace haricot::binlog
