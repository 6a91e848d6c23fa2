// Warns of a tube that the user named and the server lacks. The name may be mistyped. But an empty
// tube vanishes too, so a script must not fail for it.
#pragma once

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"

namespace haricot::command {

/// `tubes` is the server's share, from `Context::for_each_share`. It says nothing where the history
/// is asked, since that outlasts its tubes.
inline void warn_of_missing_tubes(const Context& context, Client& server, const Tubes& tubes) {
  for (const std::string& tube : tubes) {
    if (!context.given.tubes.empty() && !context.given.history && !server.stats_tube(tube)) {
      say(no_such_tube(server, tube).what());
    }
  }
}

}  // namespace haricot::command
