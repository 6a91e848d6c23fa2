#include "server/cluster/log/segments.hpp"

#include "storage/named_record.hpp"

namespace haricot::server::cluster {
namespace {

/// For a job's own retry rule, and for a tube's settings.
constexpr std::int64_t settings_weight = 256;
/// What etcd takes for an entry's key and its bookkeeping.
constexpr std::uint64_t entry_overhead = 128;

std::int64_t weight_of(const storage::JobImage& job) {
  return static_cast<std::int64_t>(job_overhead) + std::ssize(job.tube) + std::ssize(job.key) +
         std::ssize(job.lane) + std::ssize(job.error) + std::ssize(job.body) +
         std::ssize(job.attempts) + std::ssize(job.group) + std::ssize(job.wait_for) +
         (job.rule != nullptr ? settings_weight : 0);
}

std::int64_t weight_of(const storage::Job* job) {
  return job != nullptr ? weight_of(job->image()) : 0;
}

std::int64_t weight_of(const storage::KeyKept& kept) {
  return static_cast<std::int64_t>(job_overhead) + std::ssize(kept.tube) + std::ssize(kept.key);
}

std::int64_t weight_of(const storage::KeptKey* key) {
  return key != nullptr ? weight_of(key->stored()) : 0;
}

std::int64_t weight_of(const storage::NamedRecord& record, const storage::Change& change) {
  const auto* schedule = std::get_if<storage::ScheduleChanged>(&change);
  const std::int64_t texts =
      schedule != nullptr ? std::ssize(schedule->options) + std::ssize(schedule->body) : 0;
  return record.is_empty ? 0 : settings_weight + std::ssize(record.name) + texts;
}

/// The trimmer stores the suspension again by itself.
std::optional<storage::NamedRecord> named_record_in(const storage::Change& change) {
  return std::holds_alternative<storage::SuspensionChanged>(change)
             ? std::nullopt
             : storage::NamedRecord::of(change);
}

}  // namespace

Segments::Segments(Sequence floor, std::uint64_t segment_size) : segment_size_(segment_size) {
  segments_.push_back({.first = floor});
}

std::int64_t Segments::growth(const storage::Change& change, const storage::Job* job,
                              const storage::KeptKey* key) const {
  if (const auto record = named_record_in(change)) {
    const auto old = named_.find(record->full_name());
    return weight_of(*record, change) - (old != named_.end() ? old->second.weight : 0);
  }
  const storage::Overloaded measure{
      [&](const storage::JobAdded& added) { return weight_of(added.job) - weight_of(job); },
      [&](const storage::JobRemoved& /*removed*/) { return -weight_of(job); },
      [&](const storage::ErrorChanged& changed) -> std::int64_t {
        return job != nullptr ? std::ssize(changed.error) - std::ssize(job->error()) : 0;
      },
      [&](const storage::AttemptsChanged& changed) -> std::int64_t {
        return job != nullptr ? std::ssize(changed.attempts) - std::ssize(job->attempts()) : 0;
      },
      [&](const storage::JobMoved& moved) -> std::int64_t {
        return job != nullptr ? std::ssize(moved.tube) - std::ssize(job->tube().name) : 0;
      },
      [&](const storage::KeyKept& kept) { return weight_of(kept) - weight_of(key); },
      [&](const storage::KeyFreed& /*freed*/) {
        return -weight_of(key) - (job != nullptr ? std::ssize(job->key()) : 0);
      },
      [](const auto& /*other*/) -> std::int64_t { return 0; },
  };
  return storage::visit_inline(measure, change);
}

std::optional<storage::Location> Segments::add(const storage::Change& change,
                                               const storage::Job* job,
                                               const storage::KeptKey* key) {
  live_bytes_ += static_cast<std::uint64_t>(growth(change, job, key));
  Segment& segment = segments_.back();
  if (std::holds_alternative<storage::JobAdded>(change) ||
      std::holds_alternative<storage::KeyKept>(change)) {
    segment.jobs.push_back(subject_of(change));
    return segment.number;
  }
  if (const auto* archived = std::get_if<storage::JobArchived>(&change)) {
    segment.jobs.push_back(archived->finished.job.id);
    return segment.number;
  }
  if (const auto record = named_record_in(change); record && record->is_empty) {
    named_.erase(record->full_name());
  } else if (record) {
    Named& named = named_.try_emplace(record->full_name(), Named{segment.number, 0}).first->second;
    if (named.weight == 0 || named.location != segment.number) {
      segment.names.push_back(record->full_name());
    }
    named = {segment.number, weight_of(*record, change)};
  }
  return std::nullopt;
}

void Segments::count_entries(std::uint64_t count, std::uint64_t bytes) {
  segments_.back().bytes += count * entry_overhead + bytes;
  log_bytes_ += count * entry_overhead + bytes;
}

void Segments::end_group(Sequence last) {
  if (Segment& segment = segments_.back(); segment.bytes >= segment_size_) {
    segment.jobs.shrink_to_fit();
    segments_.push_back(
        {storage::Location{static_cast<std::uint32_t>(segment.number) + 1}, last + 1});
  }
}

void Segments::trim_to(Sequence floor) {
  while (segments_.size() > 1 && segments_[1].first <= floor) {
    log_bytes_ -= segments_.front().bytes;
    segments_.pop_front();
  }
}

bool Segments::holds_named(const Segment& segment, std::string_view name) const {
  const auto found = named_.find(name);
  return found != named_.end() && found->second.location == segment.number;
}

}  // namespace haricot::server::cluster
