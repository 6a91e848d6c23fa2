// The commands that describe a new job: `put`, and `schedule` with its actions.
#pragma once

#include "client/command/cli/grammar.hpp"

namespace haricot::command {

void declare_put(Grammar& grammar);
void declare_schedules(Grammar& grammar);

}  // namespace haricot::command
