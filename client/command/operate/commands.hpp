// The commands with which an operator looks at a queue as a whole, and controls it.
// docs/command.md says what they do.
#pragma once

namespace haricot::command {

class Context;

// status.cpp
void status(Context& context);

// stats.cpp
void stats(Context& context);

// workers.cpp
void workers(Context& context);
void close_worker(Context& context);

// configure.cpp
void configure(Context& context);
void patterns(Context& context);

// drain.cpp
void drain(Context& context);

// pause.cpp
void pause(Context& context);

// cluster.cpp
void cluster(Context& context);

// schedules.cpp
void add_schedule(Context& context);
void list_schedules(Context& context);
void show_schedule(Context& context);
void remove_schedule(Context& context);
void pause_schedule(Context& context);
void resume_schedule(Context& context);
void run_schedule(Context& context);

// keys.cpp
void list_keys(Context& context);
void free_key(Context& context);

}  // namespace haricot::command
