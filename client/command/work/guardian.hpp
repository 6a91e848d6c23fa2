// A process that outlives the worker by a moment, to kill what is left of its children. The kernel
// can do that for a child when the worker is killed, but not for what the child has started.
#pragma once

#include <sys/types.h>

#include "client/descriptor.hpp"

namespace haricot::command {

class Guardian {
 public:
  /// To be made before any connection, or the process would keep that open.
  Guardian();
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian();

  void watch(pid_t group) const { tell(group); }
  /// To be called while the group's leader is not yet reaped, and its number cannot be reused.
  void forget(pid_t group) const { tell(-group); }

 private:
  void tell(pid_t message) const;

  client::Descriptor pipe_;
  pid_t pid_ = 0;
};

/// Both ends are closed on exec.
struct Pipe {
  Pipe();

  client::Descriptor reader;
  client::Descriptor writer;
};

}  // namespace haricot::command
