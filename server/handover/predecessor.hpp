// The old process's side of a handover. It gives an `Attempt` its turns, and then either ends this
// process or says why it goes on.
#pragma once

#include "server/handover/attempt.hpp"
#include "server/handover/held_signals.hpp"

namespace haricot::server::handover {

class Predecessor final : private HandoverService {
 public:
  /// It takes the reactor's SIGUSR2 for as long as it exists.
  explicit Predecessor(const Parts& parts);
  Predecessor(const Predecessor&) = delete;
  Predecessor& operator=(const Predecessor&) = delete;
  ~Predecessor();

 private:
  void begin() override;
  void note_drain() override { HeldSignals::forget(SIGUSR1); }
  void abandon() override;

  /// Ends the attempt if the step throws for any reason but the disk's failure.
  void or_fail(auto step);
  void run_after(storage::Duration delay);
  void run();
  void pause();
  [[noreturn]] void leave(storage::Duration pause) const;
  /// Without a reason, the way that the child has ended is given as that.
  void fail(std::string reason);
  void await_childs_end();
  void end_attempt();

  Parts parts_;
  Timer timer_;
  std::optional<HeldSignals> signals_;
  std::optional<Attempt> attempt_;
  /// It is 0 again once the failure has been reported.
  pid_t child_ = 0;

  std::string failure_;
  storage::TimePoint failed_at_;
};

}  // namespace haricot::server::handover
