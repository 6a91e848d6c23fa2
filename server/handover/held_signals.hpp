// Keeps the signals that come during the pause, when it is not yet known which process will serve.
// Otherwise a SIGTERM at that moment would end with the old process, and leave the new one running.
#pragma once

#include <sys/types.h>

#include "server/process/process.hpp"

namespace haricot::server::handover {

sigset_t control_signal_set();

/// There is one at a time.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  /// The server gets those that have not been passed on.
  ~HeldSignals();

  /// Those so far, and all later ones.
  static void pass_on_to(pid_t process);

 private:
  std::array<struct sigaction, control_signals.size()> earlier_{};
};

}  // namespace haricot::server::handover
