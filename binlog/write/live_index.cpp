#include "binlog/write/live_index.hpp"

namespace haricot::binlog {
namespace {

/// A range may bridge this many ids, which bounds the search for each record that it covers.
constexpr std::uint64_t max_id_gap = 16;

}  // namespace

LiveIndex::Segment& LiveIndex::count_in(std::uint32_t segment, std::uint64_t size) {
  if (segment - first_ >= segments_.size()) {
    segments_.resize(segment - first_ + 1);
  }
  Segment& entry = segments_.back();
  ++entry.live_records;
  entry.largest = std::max(entry.largest, size);
  largest_ = std::max(largest_, size);
  live_bytes_ += size;
  return entry;
}

void LiveIndex::add(storage::Job& job, std::uint32_t segment, std::uint64_t size) {
  std::vector<IdRange>& ids = count_in(segment, size).ids;
  job.place = segment;
  if (ids.empty() || job.id() < ids.back().first ||
      number(job.id()) > number(ids.back().last) + max_id_gap) {
    ids.push_back({job.id(), job.id()});
  } else {
    ids.back().last = std::max(ids.back().last, job.id());
  }
}

void LiveIndex::drop(const storage::Job& job, std::uint64_t size) {
  --segments_[job.place - first_].live_records;
  live_bytes_ -= size;
}

void LiveIndex::add_tube(const std::string& name, std::uint32_t segment, std::uint64_t size) {
  count_in(segment, size);
  tubes_.push_back({name, segment, size});
  tubes_by_name_.emplace(tubes_.back().name, std::prev(tubes_.end()));
}

void LiveIndex::drop_tube(const std::string& name) {
  if (const auto found = tubes_by_name_.find(name); found != tubes_by_name_.end()) {
    const auto tube = found->second;
    --segments_[tube->segment - first_].live_records;
    live_bytes_ -= tube->size;
    tubes_by_name_.erase(found);
    tubes_.erase(tube);
  }
}

std::uint64_t LiveIndex::size_of_tube(const std::string& name) const {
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

storage::Job* LiveIndex::seek_job_in_oldest(const storage::Queue& queue) {
  std::vector<IdRange>& ids = segments_.front().ids;
  storage::invariant(ranges_done_ < ids.size(), "a live job is missing from the index");
  IdRange& range = ids[ranges_done_];
  storage::Job* job = queue.find_job_from(range.first);
  if (job == nullptr || job->id() > range.last) {
    ++ranges_done_;
    return nullptr;
  }
  if (job->place != first_) {
    range.first = next(job->id());
    return nullptr;
  }
  range.first = job->id();
  return job;
}

}  // namespace haricot::binlog
