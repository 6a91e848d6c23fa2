// What one round of one workload measures.
#pragma once

#include <chrono>
#include <limits>

namespace haricot::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

// Every field is a plain number, with times in seconds, so that one median serves them all.
struct Sample {
  double jobs_per_second = unmeasured;
  double cpu_per_job = unmeasured;
  double p99 = unmeasured;
  double worst = unmeasured;
  double elapsed = unmeasured;
  double bytes_each = unmeasured;
  // In resident bytes.
  double server_growth = unmeasured;
  double wakeups_per_second = unmeasured;
  // The pauses of a cluster, and the time that a node takes to join it.
  double after_kill = unmeasured;
  double after_freeze = unmeasured;
  double at_step_down = unmeasured;
  double to_join = unmeasured;
  // Of a backlog on disk. The first three are in jobs a second.
  double fill_rate = unmeasured;
  double drain_rate = unmeasured;
  double read_rate = unmeasured;
  double worst_in_fill = unmeasured;
  double peak_resident = unmeasured;
  double written_per_byte = unmeasured;
  // Of a search by a JSON field, where `elapsed` and `worst` are of one by text.
  double elapsed_by_field = unmeasured;
  double worst_by_field = unmeasured;
  // Instructions, or system calls.
  double count_per_job = unmeasured;
  // The share of its core that the generator used. Near 1, it may be what limits the rate.
  double generator_busy = unmeasured;
};

}  // namespace haricot::bench
