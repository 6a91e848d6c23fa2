#include "binlog/write/live_index.hpp"

#include "binlog/format/encoder.hpp"

namespace haricot::binlog {
namespace {

using storage::Job;
using storage::Location;

/// A range may bridge this many ids, which bounds the search for each record that it covers.
constexpr std::uint64_t max_id_gap = 16;

/// The most jobs that `foresee_oldest` looks at.
constexpr int longest_foresight = 2048;

// A location is the low 24 bits of the segment's number, a bit for the head checksum, and 7 bits
// for the status's size.
constexpr std::uint32_t head_checksum_bit = 0x80;
constexpr std::uint32_t status_bits = head_checksum_bit - 1;
static_assert(max_status_size <= status_bits);

Location locate(const Placement& placement) {
  return Location{placement.segment << 8 | (placement.has_head_checksum ? head_checksum_bit : 0)};
}

Location with_status_size(Location location, std::uint32_t size) {
  return Location{(static_cast<std::uint32_t>(location) & ~status_bits) | size};
}

/// The most that the note on an attempt with this error takes.
std::uint64_t attempt_with(std::string_view error) {
  return storage::attempt_log::max_bare_size +
         std::min(error.size(), storage::attempt_log::max_error);
}

std::uint32_t segment_bits(Location location) {
  return static_cast<std::uint32_t>(location) >> 8;
}

std::uint32_t status_size_in(Location location) {
  return static_cast<std::uint32_t>(location) & status_bits;
}

}  // namespace

std::optional<Location> LiveIndex::count(const storage::Change& change, const Job* job,
                                         const Placement& placement) {
  if (const auto* added = std::get_if<storage::JobAdded>(&change)) {
    if (job != nullptr) {
      drop_job(*job, placement.body);
    }
    return add_job(added->job, placement);
  }
  if (job == nullptr || std::holds_alternative<storage::KeyKept>(change)) {
    return count_other(change, placement);
  }
  if (const auto* reserved = std::get_if<storage::JobReserved>(&change)) {
    return change_status(*job, reserved->applied_to(job->status()));
  }
  if (const auto* changed = std::get_if<storage::JobChanged>(&change)) {
    return change_status(*job, changed->status);
  }
  if (std::holds_alternative<storage::JobRemoved>(change)) {
    drop_job(*job);
  } else if (const auto* changed = std::get_if<storage::ErrorChanged>(&change)) {
    change_text(*job, &storage::JobImage::error, changed->error, attempt_with(changed->error));
  } else if (const auto* noted = std::get_if<storage::AttemptsChanged>(&change)) {
    change_text(*job, &storage::JobImage::attempts, noted->attempts);
  } else if (const auto* moved = std::get_if<storage::JobMoved>(&change)) {
    change_text(*job, &storage::JobImage::tube, moved->tube);
  } else if (std::holds_alternative<storage::KeyFreed>(change)) {
    change_text(*job, &storage::JobImage::key, {});
  }
  return std::nullopt;
}

[[gnu::noinline]] std::optional<Location> LiveIndex::count_other(const storage::Change& change,
                                                                 const Placement& placement) {
  if (const auto record = storage::NamedRecord::of(change)) {
    change_named(
        {record->full_name(), placement.segment, record->is_empty ? 0 : size_of_named(change)});
  } else if (const auto* archived = std::get_if<storage::JobArchived>(&change)) {
    note_id(add_record(placement.segment, 0, 0), archived->finished.job.id);
    return locate(placement);
  } else if (const auto* kept = std::get_if<storage::KeyKept>(&change)) {
    const std::uint64_t size = stored_size(change);
    note_id(add_record(placement.segment, size, size), kept->id);
    return locate({placement.segment});
  }
  return std::nullopt;
}

[[gnu::noinline]] void LiveIndex::drop_key(const storage::KeptKey& key) {
  resize(segments_[segment_of(key.location) - first_], stored_size(key.stored()), 0);
}

void LiveIndex::count(const BodyPart& part, const Placement& placement) {
  StoredBodies::Body& body = *bodies_.find(part.body.number);
  if (const auto old = body.parts.find(part.offset); old != body.parts.end()) {
    drop_part(*old->second);
  }
  const Piece piece{{placement.segment, placement.address.offset},
                    placement.address.head,
                    static_cast<std::uint32_t>(part.bytes.size()),
                    part.offset};
  const std::uint64_t size =
      stored_size(part) + (placement.has_head_checksum ? head_checksum_size : 0);
  add_part({piece, &body, static_cast<std::uint32_t>(size), placement.has_head_checksum});
}

void LiveIndex::add_part(const StoredBodies::Part& part) {
  add_record(part.record.segment, part.record_size, part.record_size);
  bodies_.add_part(part);
}

void LiveIndex::drop_part(const StoredBodies::Part& part) {
  resize(segments_[part.record.segment - first_], part.record_size, 0);
  bodies_.remove_part(part);
}

void LiveIndex::drop_body(StoredBodies::Body& body) {
  while (!body.parts.empty()) {
    drop_part(*body.parts.begin()->second);
  }
  bodies_.remove(body);
}

std::uint64_t LiveIndex::size_without_status(const storage::JobImage& job,
                                             Location location) const {
  if (job.body_size() >= Job::shared_body_size && bodies_.of_job(job.id) != nullptr) [[unlikely]] {
    return binlog::size_without_status(job.without_body()) + max_body_reference_size;
  }
  return binlog::size_without_status(job) + (has_head_checksum(location) ? head_checksum_size : 0);
}

bool LiveIndex::has_head_checksum(Location location) {
  return (static_cast<std::uint32_t>(location) & head_checksum_bit) != 0;
}

std::vector<Piece> LiveIndex::pieces_of(const Job& job) const {
  const StoredBodies::Body* body = parts_of(job);
  if (body == nullptr) {
    const storage::BodyAddress address = job.body_address();
    return {{{segment_of(job.location()), address.offset},
             address.head,
             static_cast<std::uint32_t>(job.body_size())}};
  }
  std::vector<Piece> pieces;
  for (const auto& entry : body->parts) {
    pieces.push_back(*entry.second);
  }
  return pieces;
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

void LiveIndex::note_id(Segment& segment, storage::JobId id) {
  std::vector<IdRange>& ids = segment.ids;
  if (ids.empty() || id < ids.back().first || number(id) > number(ids.back().last) + max_id_gap) {
    ids.push_back({id, id, id});
  } else {
    ids.back().last = std::max(ids.back().last, id);
  }
}

Location LiveIndex::add_job(const storage::JobImage& job, const Placement& placement) {
  if (placement.body != BodyNumber{}) [[unlikely]] {
    bodies_.give_to(*bodies_.find(placement.body), job.id);
  }
  const std::uint64_t rest = size_without_status(job, locate(placement));
  const std::uint32_t status = size_of_status(job.status, job.created);
  note_id(add_record(placement.segment, rest + status, rest + max_status_size), job.id);
  ++jobs_;
  status_bytes_ += status;
  return with_status_size(locate(placement), status);
}

void LiveIndex::drop_job(const Job& job, BodyNumber kept) {
  const std::uint32_t status = status_size_in(job.location());
  resize(home_of(job), size_without_status(job) + status, 0);
  --jobs_;
  status_bytes_ -= status;
  if (StoredBodies::Body* body = parts_of(job); body != nullptr && body->number != kept) {
    drop_body(*body);
  }
}

Location LiveIndex::change_status(const Job& job, const storage::JobStatus& status) {
  const std::uint64_t before = status_size_in(job.location());
  const std::uint32_t after = size_of_status(status, job.created());
  resize(home_of(job), before, after);
  status_bytes_ += after - before;
  return with_status_size(job.location(), after);
}

[[gnu::noinline]] void LiveIndex::change_text(const Job& job,
                                              std::string_view storage::JobImage::* text,
                                              std::string_view value, std::uint64_t beside) {
  storage::JobImage image = job.image();
  const std::uint64_t before = size_without_status(image, job.location());
  image.*text = value;
  const std::uint64_t after = size_without_status(image, job.location());
  resize(home_of(job), before, after);
  note_largest(home_of(job), after + max_status_size + beside);
}

void LiveIndex::change_named(Named stored) {
  if (const auto found = by_name_.find(stored.name); found != by_name_.end()) {
    const auto old = found->second;
    resize(segments_[old->segment - first_], old->size, 0);
    by_name_.erase(found);
    named_.erase(old);
  }
  if (stored.size > 0) {
    add_record(stored.segment, stored.size, stored.size);
    named_.push_back(std::move(stored));
    by_name_.emplace(named_.back().name, std::prev(named_.end()));
  }
}

std::uint64_t LiveIndex::size_of(const storage::NamedRecord& record) const {
  const auto found = by_name_.find(record.full_name());
  return found != by_name_.end() ? found->second->size : 0;
}

void LiveIndex::drop_oldest() {
  ++first_;
  ranges_done_ = finished_ranges_done_ = 0;
  if (segments_.empty()) {
    return;
  }
  segments_.pop_front();
  const std::uint64_t before = std::exchange(largest_, 0);
  for (auto each = segments_.begin(); each != segments_.end() && largest_ < before; ++each) {
    largest_ = std::max(largest_, each->largest);
  }
}

const std::string* LiveIndex::named_in_oldest() const {
  return !named_.empty() && named_.front().segment == first_ ? &named_.front().name : nullptr;
}

const StoredBodies::Part* LiveIndex::part_in_oldest() const {
  const StoredBodies::Part* part = bodies_.oldest_part();
  return part != nullptr && part->record.segment == first_ ? part : nullptr;
}

LiveIndex::Found LiveIndex::seek_in_oldest(const storage::Queue& queue) {
  std::vector<IdRange>& ids = segments_.front().ids;
  storage::invariant(ranges_done_ < ids.size(), "a live job is missing from the index");
  IdRange& range = ids[ranges_done_];
  Job* job = queue.find_job_from(range.first);
  const storage::KeptKey* key = queue.kept_keys().find_from(range.first);
  const storage::JobId beyond = next(range.last);
  const storage::JobId id =
      std::min(job != nullptr ? job->id() : beyond, key != nullptr ? key->id : beyond);
  if (id > range.last) {
    ++ranges_done_;
    return {};
  }
  const Found found{
      job != nullptr && job->id() == id && segment_of(job->location()) == first_ ? job : nullptr,
      key != nullptr && key->id == id && segment_of(key->location) == first_ ? key : nullptr};
  range.first = found.job != nullptr || found.key != nullptr ? id : next(id);
  return found;
}

storage::FinishedJob* LiveIndex::seek_finished_in_oldest(const storage::History& history) {
  IdRange& range = segments_.front().ids[finished_ranges_done_];
  storage::FinishedJob* job = history.find_from(range.first_finished);
  if (job == nullptr || job->id() > range.last) {
    ++finished_ranges_done_;
    return nullptr;
  }
  const bool is_here = job->location && segment_of(*job->location) == first_;
  range.first_finished = is_here ? job->id() : next(job->id());
  return is_here ? job : nullptr;
}

void LiveIndex::foresee_oldest(const storage::Queue& queue,
                               const std::function<bool(Job&)>& visit) const {
  int looks = 0;
  for (const IdRange& range : std::span(segments_.front().ids).subspan(ranges_done_)) {
    for (Job* job = queue.find_job_from(range.first); ++looks < longest_foresight;
         job = queue.find_job_from(next(job->id()))) {
      if (job == nullptr || job->id() > range.last) {
        break;
      }
      if (segment_of(job->location()) == first_ && !visit(*job)) {
        return;
      }
    }
    if (looks >= longest_foresight) {
      return;
    }
  }
}

}  // namespace haricot::binlog
