#include "server/engine/commit_gate.hpp"

namespace haricot::server {

void CommitGate::check(Requester& requester, Dependence dependence) {
  if (dependence == Dependence::none) {
    return;
  }
  const Durability::Progress progress = durability_.progress();
  const bool needs_commit = progress.committed < progress.commit_point &&
                            (dependence == Dependence::committed || requester.held());
  if (needs_commit || progress.written < progress.appended) {
    requester.gate_hook_.unlink();
    requester.awaited_ = needs_commit ? progress.commit_point : progress.appended;
    (needs_commit ? awaiting_commit_ : awaiting_write_).push_back(requester);
  }
}

Dependence CommitGate::of_delivery(const storage::Job& job) const {
  const bool first = job.counters() == storage::Counters{.reserves = 1, .attempts = 1};
  return first && durability_.put_is_committed(job.id()) ? Dependence::written
                                                         : Dependence::committed;
}

std::optional<CommitGate::Release> CommitGate::next_release() const {
  if (awaiting_write_.empty() && awaiting_commit_.empty()) {
    return std::nullopt;
  }
  const Durability::Progress progress = durability_.progress();
  if (!awaiting_commit_.empty()) {
    // Its replies may also show reservations from after the commit point, which need their write.
    const bool safe = awaiting_commit_.front().awaited_ <= progress.committed &&
                      progress.written == progress.appended;
    if (safe || progress.failed) {
      return Release{awaiting_commit_.front(), safe};
    }
  }
  if (!awaiting_write_.empty()) {
    const bool safe = awaiting_write_.front().awaited_ <= progress.written;
    if (safe || progress.failed) {
      return Release{awaiting_write_.front(), safe};
    }
  }
  return std::nullopt;
}

std::optional<CommitGate::Release> CommitGate::release_one() {
  const std::optional<Release> release = next_release();
  if (release) {
    release->requester.gate_hook_.unlink();
  }
  return release;
}

}  // namespace haricot::server
