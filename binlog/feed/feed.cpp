#include "binlog/feed/feed.hpp"

namespace haricot::binlog {
namespace {

/// Of the snapshot. One step is one job or one tube.
constexpr int steps_per_fill = 4096;

}  // namespace

Feed::Feed(storage::Queue& queue, FrameQueue& frames, storage::WallClock clock,
           std::uint64_t max_lag, BeforeJob before_job, int extra_passes)
    : queue_(queue),
      frames_(frames),
      clock_(clock),
      max_lag_(max_lag),
      before_job_(std::move(before_job)),
      snapshot_(queue, extra_passes) {
  if (!before_job_) {
    snapshot_.leave_out_history();
  }
  queue.add_follower(*this);
}

bool Feed::fill(std::uint64_t size) {
  const storage::Snapshot::Sink sink = [this](const auto& change) { add_from_snapshot(change); };
  awaits_body_ = false;
  try {
    for (int step = 0; step < steps_per_fill && !snapshot_is_over_ && !is_overrun_ &&
                       frames_.size() < size && has_next_body();
         ++step) {
      snapshot_is_over_ = snapshot_.run(queue_, 1, sink);
    }
  } catch (const std::bad_alloc&) {
    give_up();
  }
  return snapshot_is_over_ && !is_overrun_;
}

bool Feed::has_next_body() {
  storage::Job* job =
      !before_job_ && queue_.bodies().is_on() ? snapshot_.next_job(queue_) : nullptr;
  awaits_body_ = job != nullptr && job->body_is_on_disk();
  if (awaits_body_) {
    queue_.fetch_body(*job, storage::Queue::Along::all_jobs);
  }
  return !awaits_body_;
}

void Feed::add_from_snapshot(const storage::Change& change) {
  const auto* added = std::get_if<storage::JobAdded>(&change);
  jobs_given_ += added != nullptr ? 1 : 0;
  if (added != nullptr && before_job_) {
    const storage::Job& job = *queue_.find_job(added->job.id);
    before_job_(job.id(), job.location(), job.body_address());
  }
  if (const auto* archived = std::get_if<storage::JobArchived>(&change)) {
    return add(change, queue_.history().find(archived->finished.job.id)->location);
  }
  const storage::KeptKey* key = queue_.kept_key_in(change);
  add(change, key != nullptr ? std::optional(key->location) : std::nullopt);
}

void Feed::follow(const storage::Journal::Entry& entry) noexcept try {
  const auto* added = std::get_if<storage::JobAdded>(&entry.change);
  const storage::JobId subject = subject_of(entry.change);
  // The snapshot will give that job as it then is. One that a restore adds must not come twice.
  if (snapshot_is_over_ || !snapshot_.has_yet_to_reach(subject)) {
    if (added != nullptr && before_job_) {
      before_job_(subject, entry.location.value_or(storage::Location()), entry.body_address);
    }
    add_unless_overrun(entry.change, entry.location);
  } else if (const storage::IdsIssued issued{highest_id_in(entry.change)};
             issued.highest != subject) {
    // But an id that it took as its place stays taken, even if the job has gone by then.
    add_unless_overrun(issued, std::nullopt);
  }
} catch (const std::exception&) {
  give_up();
}

void Feed::add_unless_overrun(const storage::Change& change, std::optional<storage::Location> at) {
  frames_.size() > max_lag_ + largest_body_ ? give_up() : add(change, at);
}

void Feed::add(const storage::Change& change, std::optional<storage::Location> at) {
  const auto* archived = std::get_if<storage::JobArchived>(&change);
  if (archived != nullptr && !before_job_) {
    return;
  }
  if (before_job_ && (archived != nullptr || std::holds_alternative<storage::KeyKept>(change))) {
    before_job_(archived != nullptr ? archived->finished.job.id : subject_of(change),
                at.value_or(storage::Location()), {});
  }
  encoder_.clear();
  const auto* added = std::get_if<storage::JobAdded>(&change);
  if (added != nullptr && added->job.shared_body != nullptr) {
    frames_.add(*added->job.shared_body);
    largest_body_ = std::max(largest_body_, added->job.body.size());
    encoder_.add(storage::JobAdded{added->job.without_body()}, clock_);
  } else {
    encoder_.add(change, clock_);
  }
  frames_.add(FrameKind::changes, encoder_.pieces());
}

void Feed::give_up() noexcept {
  is_overrun_ = true;
  hook.unlink();
  frames_.clear();
}

void attach_body(storage::Change& change, const storage::SharedBody& body) {
  if (auto* added = std::get_if<storage::JobAdded>(&change); added != nullptr && body.bytes) {
    added->job = added->job.with_body(body);
  }
}

}  // namespace haricot::binlog
