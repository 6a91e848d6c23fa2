// Whoever has work for the engine: a session, or an HTTP request. The engine gives each its turns,
// and tells it when its answer may leave.
#pragma once

#include "server/engine/commit_gate.hpp"

namespace haricot::server {

class Requester : public CommitGate::Waiter {
 public:
  /// Goes on with work that was left for a later turn.
  virtual void proceed() = 0;
  /// Passes new replies to the commit gate, and sends those that may go. It may destroy the
  /// requester.
  virtual void publish() = 0;

  storage::ListHook turn_hook;
  storage::ListHook wake_hook;

 protected:
  ~Requester() = default;

  /// How many jobs a kick or a flush takes before the others get their turn.
  static constexpr std::size_t sweep_steps_per_turn = 512;
};

}  // namespace haricot::server
