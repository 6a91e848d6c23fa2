// Sees that a signal during a handover reaches the process that goes on serving. Otherwise a
// SIGTERM in the pause, or one that the loop has not got to by then, would end with the old process
// and leave the new one running.
#pragma once

#include <sys/types.h>

#include "server/process/process.hpp"

namespace haricot::server::handover {

sigset_t control_signal_set();

/// There is one at a time. It notes each signal, and until `hold` the server gets it too.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  /// The server gets those that have been held.
  ~HeldSignals();

  /// The server has acted on it, and the new process need not.
  static void forget(int signal);
  /// For the pause, when it is not yet known which process will serve.
  static void hold();
  /// Those that are noted or held, and all later ones.
  static void pass_on_to(pid_t process);
};

}  // namespace haricot::server::handover
