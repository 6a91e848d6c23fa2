#include "server/cluster/log/segments.hpp"

#include "storage/overloaded.hpp"

namespace haricot::server::cluster {
namespace {

/// For a job's own retry rule, and for a tube's settings.
constexpr std::int64_t settings_weight = 256;
/// What etcd takes for an entry's key and its bookkeeping.
constexpr std::uint64_t entry_overhead = 128;

std::int64_t weight_of(const storage::JobImage& job) {
  return static_cast<std::int64_t>(job_overhead) + std::ssize(job.tube) + std::ssize(job.key) +
         std::ssize(job.lane) + std::ssize(job.error) + std::ssize(job.body) +
         std::ssize(job.attempts) + (job.rule != nullptr ? settings_weight : 0);
}

std::int64_t weight_of(const storage::Job* job) {
  return job == nullptr ? 0
                        : weight_of({.tube = job->tube().name,
                                     .key = job->key(),
                                     .lane = job->lane(),
                                     .error = job->error(),
                                     .body = job->body(),
                                     .attempts = job->attempts(),
                                     .rule = job->rule()});
}

}  // namespace

Segments::Segments(Sequence floor, std::uint64_t segment_size) : segment_size_(segment_size) {
  segments_.push_back({.first = floor});
}

std::int64_t Segments::growth(const storage::Change& change, const storage::Job* job) const {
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
      [&](const storage::TubeChanged& tube) -> std::int64_t {
        const int step = (tube.plain() ? 0 : 1) - (tubes_.contains(tube.name) ? 1 : 0);
        return step * (settings_weight + std::ssize(tube.name));
      },
      [](const auto& /*other*/) -> std::int64_t { return 0; },
  };
  return storage::visit_inline(measure, change);
}

std::optional<storage::Location> Segments::add(const storage::Change& change,
                                               const storage::Job* job) {
  live_bytes_ += static_cast<std::uint64_t>(growth(change, job));
  Segment& segment = segments_.back();
  if (const auto* added = std::get_if<storage::JobAdded>(&change)) {
    segment.jobs.push_back(added->job.id);
    return segment.number;
  }
  if (const auto* archived = std::get_if<storage::JobArchived>(&change)) {
    segment.jobs.push_back(archived->finished.job.id);
    return segment.number;
  }
  if (const auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    const std::string name(tube->name);
    if (tube->plain()) {
      tubes_.erase(name);
    } else {
      tubes_[name] = segment.number;
      segment.tubes.push_back(name);
    }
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

bool Segments::holds_tube(const Segment& segment, std::string_view name) const {
  const auto found = tubes_.find(name);
  return found != tubes_.end() && found->second == segment.number;
}

}  // namespace haricot::server::cluster
