// The commands with which an operator looks at jobs, live or finished. docs/command.md says what
// they do.
#pragma once

namespace haricot::command {

class Context;

// job_lists.cpp
void jobs(Context& context);
void failed(Context& context);
void history(Context& context);

// groups.cpp
void group_failures(Context& context);

// group_progress.cpp
void show_group(Context& context);
void list_groups(Context& context);

// show.cpp
void show(Context& context);

}  // namespace haricot::command
