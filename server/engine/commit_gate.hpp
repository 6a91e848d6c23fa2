// Holds replies back until the batches that they depend on are safe. One write, or one sync, then
// frees every connection that waited for it. If those batches fail, so do the replies.
#pragma once

#include "server/engine/requester.hpp"

namespace haricot::server {

/// What must be true of the batches so far before a reply may leave.
enum class Dependence : std::uint8_t {
  none,
  written,
  /// As safe as the mode promises: written or, under `-f 0`, synced.
  committed,
};

class CommitGate {
 public:
  struct Release {
    Requester& requester;
    /// If not, its replies must never leave.
    bool succeeded;
  };

  explicit CommitGate(const Durability& durability) : durability_(durability) {}

  /// Holds the requester if it must wait. One that is held already stays held.
  void check(Requester& requester, Dependence dependence);

  /// A first delivery depends only on the job's put, which has mostly been committed long ago.
  Dependence of_delivery(const storage::Job& job) const;

  bool any_awaiting_write() const { return !awaiting_write_.empty(); }
  bool can_release() const { return next_release().has_value(); }
  std::optional<Release> release_one();

 private:
  using Line = storage::List<Requester, &Requester::gate_hook_>;

  std::optional<Release> next_release() const;

  const Durability& durability_;
  /// Both are in the order of what they await, since sequences only advance.
  mutable Line awaiting_write_;
  mutable Line awaiting_commit_;
};

}  // namespace haricot::server
