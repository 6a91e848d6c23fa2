// Whoever has work for the engine: a session, or an HTTP request. The engine gives each its turns,
// and tells it when its answer may leave.
#pragma once

#include "server/engine/durability.hpp"

namespace haricot::server {

class Requester {
 public:
  /// Goes on with work that was left for a later turn.
  virtual void proceed() = 0;
  /// Passes new replies to the commit gate, and sends those that may go. It may destroy the
  /// requester.
  virtual void publish() = 0;
  /// What its held replies report will never be known to have committed. They might be false, so it
  /// must drop them and hang up, in the `publish` that follows.
  virtual void abandon() = 0;

  /// A write has stalled since then, and its replies have waited unpublished.
  virtual void note_held_up(storage::TimePoint /*since*/) {}

  /// At the commit gate.
  bool held() const { return gate_hook_.is_linked(); }

 protected:
  ~Requester() = default;

 private:
  friend class CommitGate;
  friend class Engine;

  Sequence awaited_ = 0;
  storage::ListHook gate_hook_;
  storage::ListHook turn_hook_;
  storage::ListHook wake_hook_;
};

}  // namespace haricot::server
