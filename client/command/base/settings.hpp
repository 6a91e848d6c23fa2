// Reads the settings of tubes and patterns, also from servers that are too old to have patterns.
#pragma once

#include "haricot/client.hpp"

namespace haricot::command {

/// Where there are no patterns, all that `stats-tube` shows is the tube's own.
ShownSettings settings_of(Client& server, const std::string& tube);

/// All that the client may see, by name. None from a server that is too old.
std::vector<Pattern> patterns_of(Client& server);

}  // namespace haricot::command
