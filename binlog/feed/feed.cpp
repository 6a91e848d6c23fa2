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
  queue.add_follower(*this);
}

bool Feed::fill(std::uint64_t size) {
  const storage::Snapshot::Sink sink = [this](const auto& change) { add_from_snapshot(change); };
  try {
    for (int step = 0;
         step < steps_per_fill && !snapshot_is_over_ && !is_overrun_ && frames_.size() < size;
         ++step) {
      snapshot_is_over_ = snapshot_.run(queue_, 1, sink);
    }
  } catch (const std::bad_alloc&) {
    give_up();
  }
  return snapshot_is_over_ && !is_overrun_;
}

void Feed::add_from_snapshot(const storage::Change& change) {
  const auto* added = std::get_if<storage::JobAdded>(&change);
  jobs_given_ += added != nullptr ? 1 : 0;
  add(change, added != nullptr && before_job_ ? queue_.find_job(added->job.id)->location()
                                              : storage::Location());
}

void Feed::follow(const storage::Journal::Entry& entry) noexcept {
  // The snapshot will give that job as it then is. One that a restore adds must not come twice.
  if (!snapshot_is_over_ && snapshot_.has_yet_to_reach(subject_of(entry.change))) {
    return;
  }
  if (frames_.size() > max_lag_ + largest_body_) {
    return give_up();
  }
  try {
    add(entry.change, entry.location.value_or(storage::Location()));
  } catch (const std::exception&) {
    give_up();
  }
}

void Feed::add(const storage::Change& change, storage::Location location) {
  encoder_.clear();
  const auto* added = std::get_if<storage::JobAdded>(&change);
  if (added != nullptr && before_job_) {
    before_job_(added->job, location);
  }
  if (added != nullptr && added->job.shared_body != nullptr) {
    frames_.add(*added->job.shared_body);
    largest_body_ = std::max(largest_body_, added->job.body.size());
    storage::JobImage rest = added->job;
    rest.body = {};
    encoder_.add(storage::JobAdded{rest}, clock_);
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
    added->job.body = body.view();
    added->job.shared_body = &body;
  }
}

}  // namespace haricot::binlog
