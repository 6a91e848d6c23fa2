// The commands with which an operator changes jobs. docs/command.md says what they do.
#pragma once

namespace haricot::command {

class Context;

// by_id.cpp
void delete_jobs(Context& context);
void release(Context& context);
void retry_by_id(Context& context);
void rerun_by_id(Context& context);
void move_by_id(Context& context);
void set_by_id(Context& context);

// retry.cpp
void retry_all(Context& context);

// flush.cpp
void flush(Context& context);

// move.cpp
void move_in_bulk(Context& context);
void set_in_bulk(Context& context);

// edit.cpp
void edit(Context& context);

// report.cpp
void report(Context& context);

}  // namespace haricot::command
