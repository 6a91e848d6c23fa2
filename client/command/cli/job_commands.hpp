// The grammar and the help of the commands that find jobs and mend them.
#pragma once

#include "client/command/cli/grammar.hpp"

namespace haricot::command {

void declare_job_lists(Grammar& grammar);
void declare_repairs(Grammar& grammar);

}  // namespace haricot::command
