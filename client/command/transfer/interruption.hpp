// Lets a command tidy up when SIGHUP, SIGINT or SIGTERM tells it to end.
#pragma once

namespace haricot::command {

/// While one exists, such a signal makes blocking system calls fail with `EINTR`, and
/// `stop_if_interrupted` throw. The process dies of the signal when this object goes, so that a
/// shell stops its script too; or after 2 s, if the command is stuck on a server.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();
};

/// Throws a `Failure`.
void stop_if_interrupted();

/// After a read or a write has failed: whether a signal cut it short, or the descriptor was only
/// not ready. Whoever shares a standard stream may have made it non-blocking; this then waits.
bool should_try_again(int descriptor, short events);

/// Names the one file to remove if the process dies before its destructors have run, or with
/// `nullptr` none. The text must last until the next call.
void remove_if_interrupted(const char* path);

}  // namespace haricot::command
