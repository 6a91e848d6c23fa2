// The command that runs a program for each job. docs/command.md says what it does.
#pragma once

namespace haricot::command {

class Context;

void work(Context& context);

}  // namespace haricot::command
