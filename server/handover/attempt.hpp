// One attempt of the old process to hand over. It serves through all of it but the last step, and
// can go on serving until the moment that it says `go`.
#pragma once

#include "server/handover/child.hpp"
#include "server/handover/conduit.hpp"
#include "server/handover/parts.hpp"
#include "server/handover/state/queue_sender.hpp"

namespace haricot::server::handover {

/// The new process has closed the conduit and given no reason. How it ended is all there is to
/// tell.
class Vanished : public Failure {
 public:
  Vanished() : Failure("the new process has ended") {}
};

/// Its calls throw `Failure`. Destroying it undoes all but the closing of connections and the
/// step-down, and leaves the child to the caller.
class Attempt {
 public:
  Attempt(const Parts& parts, Child child);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// Does a slice. True if it has more to do at once, and otherwise it is due in a moment.
  bool run();
  bool is_ready_to_pause() const { return phase_ == Phase::ready_to_pause; }

  /// Hands over the rest, while no task is out. If it returns, the new process serves, and this one
  /// must touch neither the log nor a socket again.
  void pause();

 private:
  enum class Phase : std::uint8_t {
    offered,
    loading,
    awaiting_small_buffers,
    closing_channels,
    stepping_down,
    ready_to_pause,
    paused,
    done,
  };

  void offer();
  void enter(Phase phase);
  void hear();
  void hold_clients_back(QueueSender& sender);
  /// Of half-sent requests and unsent replies, on the connections that will be handed over.
  std::uint64_t buffered_bytes() const;
  void await_small_buffers();
  void prepare_to_pause();
  void check_time() const;
  void send_connections();

  const Parts& parts_;
  Conduit conduit_;
  StreamStart stream_;
  std::optional<QueueSender> sender_;
  /// At most so many of the unsent bytes are changes. They are what is added between two runs.
  std::uint64_t lag_ = 0;
  std::uint64_t unsent_after_run_ = 0;

  Phase phase_ = Phase::offered;
  storage::TimePoint phase_began_;
  storage::TimePoint heard_at_;
};

}  // namespace haricot::server::handover
