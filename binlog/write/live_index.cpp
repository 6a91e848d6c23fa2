#include "binlog/write/live_index.hpp"

#include "binlog/format/encoder.hpp"

namespace haricot::binlog {
namespace {

using storage::Job;
using storage::Location;

/// A range may bridge this many ids, which bounds the search for each record that it covers.
constexpr std::uint64_t max_id_gap = 16;

// A location is the low 24 bits of the segment's number, and 8 bits for the status's size.
static_assert(max_status_size < 256);

Location locate(std::uint32_t segment, std::uint32_t status_size) {
  return Location{segment << 8 | status_size};
}
std::uint32_t segment_bits(Location location) {
  return static_cast<std::uint32_t>(location) >> 8;
}
std::uint32_t status_size_in(Location location) {
  return static_cast<std::uint32_t>(location) & 0xff;
}

}  // namespace

std::optional<LiveIndex::TubeRecord> LiveIndex::tube_record_of(const storage::Change& change) {
  if (const auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    return TubeRecord{tube->name, tube->plain()};
  }
  if (const auto* all = std::get_if<storage::SuspensionChanged>(&change)) {
    return TubeRecord{suspension_name, !all->suspension.active()};
  }
  return std::nullopt;
}

std::optional<Location> LiveIndex::count(const storage::Change& change, const Job* job,
                                         std::uint32_t segment) {
  if (const auto* added = std::get_if<storage::JobAdded>(&change)) {
    if (job != nullptr) {
      drop_job(*job, added->job.shared_body);
    }
    return add_job(added->job, segment);
  }
  if (const auto tube = tube_record_of(change)) {
    change_tube({std::string(tube->name), segment, tube->is_plain ? 0 : stored_size(change)});
  }
  if (job == nullptr) {
    return std::nullopt;
  }
  if (const auto* reserved = std::get_if<storage::JobReserved>(&change)) {
    return change_status(*job, reserved->applied_to(job->status()));
  }
  if (const auto* changed = std::get_if<storage::JobChanged>(&change)) {
    return change_status(*job, changed->status);
  }
  if (const auto* changed = std::get_if<storage::ErrorChanged>(&change)) {
    change_error(*job, changed->error);
  } else if (std::holds_alternative<storage::JobRemoved>(change)) {
    drop_job(*job);
  }
  return std::nullopt;
}

void LiveIndex::count(const BodyPart& part, std::uint32_t segment) {
  StoredBodies::Body& body = *bodies_.find(part.body.number);
  if (const auto old = body.parts.find(part.offset); old != body.parts.end()) {
    drop_part(*old->second);
  }
  const auto size = static_cast<std::uint32_t>(stored_size(part));
  add_record(segment, size, size);
  bodies_.add_part(
      {&body, part.offset, static_cast<std::uint32_t>(part.bytes.size()), segment, size});
}

void LiveIndex::drop_part(const StoredBodies::Part& part) {
  resize(segments_[part.segment - first_], part.record_size, 0);
  bodies_.remove_part(part);
}

void LiveIndex::drop_body(StoredBodies::Body& body) {
  while (!body.parts.empty()) {
    drop_part(*body.parts.begin()->second);
  }
  bodies_.remove(body);
}

bool LiveIndex::is_in_parts(const storage::SharedBody* block) const {
  const StoredBodies::Body* body = bodies_.find(block);
  return body != nullptr && body->job != storage::JobId{};
}

std::uint64_t LiveIndex::size_without_status(const storage::JobImage& job) const {
  if (is_in_parts(job.shared_body)) [[unlikely]] {
    storage::JobImage rest = job;
    rest.body = {};
    return binlog::size_without_status(rest) + max_body_reference_size;
  }
  return binlog::size_without_status(job);
}

std::uint32_t LiveIndex::segment_of(Location location) const {
  return first_ + (segment_bits(location) - first_) % max_segments;
}

LiveIndex::Segment& LiveIndex::home_of(const Job& job) {
  return segments_[segment_of(job.location()) - first_];
}

LiveIndex::Segment& LiveIndex::add_record(std::uint32_t segment, std::uint64_t size,
                                          std::uint64_t largest) {
  if (segment - first_ >= segments_.size()) {
    segments_.resize(segment - first_ + 1);
  }
  Segment& entry = segments_[segment - first_];
  entry.written += size;
  entry.live += size;
  live_bytes_ += size;
  note_largest(entry, largest);
  return entry;
}

void LiveIndex::resize(Segment& segment, std::uint64_t from, std::uint64_t to) {
  growth_ -= segment.growth();
  segment.live += to - from;
  live_bytes_ += to - from;
  growth_ += segment.growth();
}

void LiveIndex::note_largest(Segment& segment, std::uint64_t size) {
  segment.largest = std::max(segment.largest, size);
  largest_ = std::max(largest_, size);
}

Location LiveIndex::add_job(const storage::JobImage& job, std::uint32_t segment) {
  if (StoredBodies::Body* body = bodies_.find(job.shared_body)) {
    body->job = job.id;
  }
  const std::uint64_t rest = size_without_status(job);
  const std::uint32_t status = size_of_status(job.status, job.created);
  std::vector<IdRange>& ids = add_record(segment, rest + status, rest + max_status_size).ids;
  if (ids.empty() || job.id < ids.back().first ||
      number(job.id) > number(ids.back().last) + max_id_gap) {
    ids.push_back({job.id, job.id});
  } else {
    ids.back().last = std::max(ids.back().last, job.id);
  }
  ++jobs_;
  status_bytes_ += status;
  return locate(segment, status);
}

void LiveIndex::drop_job(const Job& job, const storage::SharedBody* successor) {
  const std::uint32_t status = status_size_in(job.location());
  resize(home_of(job), size_without_status(job.image()) + status, 0);
  --jobs_;
  status_bytes_ -= status;
  if (is_in_parts(job.shared_body()) &&
      bodies_.find(job.shared_body()) != bodies_.find(successor)) {
    drop_body(*bodies_.find(job.shared_body()));
  }
}

Location LiveIndex::change_status(const Job& job, const storage::JobStatus& status) {
  const std::uint64_t before = status_size_in(job.location());
  const std::uint32_t after = size_of_status(status, job.created());
  resize(home_of(job), before, after);
  status_bytes_ += after - before;
  return locate(segment_bits(job.location()), after);
}

void LiveIndex::change_error(const Job& job, std::string_view error) {
  storage::JobImage image = job.image();
  const std::uint64_t before = size_without_status(image);
  image.error = error;
  const std::uint64_t after = size_without_status(image);
  resize(home_of(job), before, after);
  note_largest(home_of(job), after + max_status_size);
}

void LiveIndex::change_tube(StoredTube stored) {
  if (const auto found = tubes_by_name_.find(stored.name); found != tubes_by_name_.end()) {
    const auto old = found->second;
    resize(segments_[old->segment - first_], old->size, 0);
    tubes_by_name_.erase(found);
    tubes_.erase(old);
  }
  if (stored.size > 0) {
    add_record(stored.segment, stored.size, stored.size);
    tubes_.push_back(std::move(stored));
    tubes_by_name_.emplace(tubes_.back().name, std::prev(tubes_.end()));
  }
}

std::uint64_t LiveIndex::size_of_tube(std::string_view name) const {
  const auto found = tubes_by_name_.find(name);
  return found != tubes_by_name_.end() ? found->second->size : 0;
}

void LiveIndex::drop_oldest() {
  ++first_;
  ranges_done_ = 0;
  if (segments_.empty()) {
    return;
  }
  segments_.pop_front();
  const std::uint64_t before = std::exchange(largest_, 0);
  for (auto each = segments_.begin(); each != segments_.end() && largest_ < before; ++each) {
    largest_ = std::max(largest_, each->largest);
  }
}

const std::string* LiveIndex::tube_in_oldest() const {
  return !tubes_.empty() && tubes_.front().segment == first_ ? &tubes_.front().name : nullptr;
}

const StoredBodies::Part* LiveIndex::part_in_oldest() const {
  const StoredBodies::Part* part = bodies_.oldest_part();
  return part != nullptr && part->segment == first_ ? part : nullptr;
}

Job* LiveIndex::seek_job_in_oldest(const storage::Queue& queue) {
  std::vector<IdRange>& ids = segments_.front().ids;
  storage::invariant(ranges_done_ < ids.size(), "a live job is missing from the index");
  IdRange& range = ids[ranges_done_];
  Job* job = queue.find_job_from(range.first);
  if (job == nullptr || job->id() > range.last) {
    ++ranges_done_;
    return nullptr;
  }
  if (segment_of(job->location()) != first_) {
    range.first = next(job->id());
    return nullptr;
  }
  range.first = job->id();
  return job;
}

}  // namespace haricot::binlog
