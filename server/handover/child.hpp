// Starts the new process, and ends it if the handover fails.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace haricot::server::handover {

/// Tells the new process that it is one, and which descriptor is its end of the conduit.
inline constexpr const char* conduit_variable = "HARICOT_HANDOVER_FD";

/// The path that this process was started from. Another file may be there by now.
std::string own_path();

struct Child {
  /// It gets this process's name and environment, and has the `control_signals` blocked. Throws
  /// `Failure`.
  static Child start(const std::vector<std::string>& arguments);

  pid_t pid = 0;
  /// This process's end. The caller owns it.
  int conduit = -1;
};

/// For a child that has been killed: how it ended, such as "exited with status 2". Nothing until it
/// has.
std::optional<std::string> reap(pid_t child);

}  // namespace haricot::server::handover
