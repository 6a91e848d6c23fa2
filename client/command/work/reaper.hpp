// A second process that kills the process groups of running jobs if the worker dies. The kernel can
// kill a child when its parent dies, but not the processes that the child has started.
#pragma once

#include <sys/types.h>

#include "client/descriptor.hpp"

namespace haricot::command {

class Reaper {
 public:
  /// Make it before any connection is opened. The forked process would inherit the socket, and keep
  /// the connection open.
  Reaper();
  Reaper(const Reaper&) = delete;
  Reaper& operator=(const Reaper&) = delete;
  ~Reaper();

  void watch(pid_t group) const { tell(group); }
  /// Call it before waiting for the group's leader. After that, another group may get the number.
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
