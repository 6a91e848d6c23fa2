// The commands with which an operator looks at a queue, repairs it and controls it.
// docs/command.md says what they do.
#pragma once

namespace haricot::command {

class Context;

// status.cpp
void status(Context& context);

// inspect.cpp
void jobs(Context& context);
void failed(Context& context);
void show(Context& context);
void stats(Context& context);

// repair.cpp
void delete_jobs(Context& context);
void retry(Context& context);

// flush.cpp
void flush(Context& context);

// control.cpp
void configure(Context& context);
void drain(Context& context);

// pause.cpp
void pause(Context& context);

// cluster.cpp
void cluster(Context& context);

}  // namespace haricot::command
