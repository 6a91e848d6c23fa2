// The commands, by the file that has them. docs/command.md says what each does.
#pragma once

namespace haricot::command {

class Context;

// Each in the file of its name
void put(Context& context);
void work(Context& context);
void status(Context& context);
void dump(Context& context);
void load(Context& context);

// inspect.cpp
void jobs(Context& context);
void failed(Context& context);
void show(Context& context);
void stats(Context& context);

// repair.cpp
void delete_jobs(Context& context);
void retry(Context& context);
void flush(Context& context);

// control.cpp
void configure(Context& context);
void pause(Context& context);
void drain(Context& context);

}  // namespace haricot::command
