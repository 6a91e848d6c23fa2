// Counts what a server does, in all of its threads. Each function starts the server again, which
// must find `jobs` in its binlog, and counts from there to the end of `work`. The server is of no
// use afterwards.
#pragma once

#include <functional>

#include "bench/server.hpp"

namespace haricot::bench {

// In user space. Valgrind counts them, since virtual machines seldom have hardware counters.
double count_instructions(Server& server, std::size_t jobs, const std::function<void()>& work);

// The kernel counts them if it will, which as a rule takes root. Otherwise strace does, and slows
// the server so much that it finds more sockets ready at each wait, and so makes fewer calls.
double count_system_calls(Server& server, std::size_t jobs, const std::function<void()>& work);
bool kernel_counts_system_calls();

}  // namespace haricot::bench
