// The commands that move jobs into and out of servers. docs/command.md says what they do.
#pragma once

namespace haricot::command {

class Context;

// Each in the file of its name.
void put(Context& context);
void dump(Context& context);
void load(Context& context);

// backup.cpp
void backup(Context& context);
void restore(Context& context);
void check_restore(Context& context);
void abandon_restore(Context& context);

}  // namespace haricot::command
