// The commands that move jobs into and out of servers, each in the file of its name.
// docs/command.md says what they do.
#pragma once

namespace haricot::command {

class Context;

void put(Context& context);
void dump(Context& context);
void load(Context& context);

}  // namespace haricot::command
