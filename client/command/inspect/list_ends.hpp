// What is said after a listing: that it is empty and why, and where further failures are.
#pragma once

#include "client/command/inspect/job_walk.hpp"

namespace haricot::command {

/// Prints a sentence such as "No failed jobs in emails.", unless that would mislead or break JSON.
void print_if_complete(const Context& context, std::string_view nothing);

/// Frameworks delete the jobs that fail, so the buried ones are often not all.
void end_failures(Context& context, JobWalk& walk, bool is_empty);

/// The command line's filter, for the finished jobs that `--history` adds to the buried ones.
JobFilter finished_failures(const Invocation& given);

}  // namespace haricot::command
