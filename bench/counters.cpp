#include "bench/counters.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <fstream>

namespace haricot::bench {
namespace {

// No server handles this signal, so none does the work of a shutdown. Unlike SIGKILL, it lets
// Valgrind write its report.
constexpr int abrupt_end = SIGVTALRM;

// The number on the first line of a report that starts or ends with `label`.
double reported_number(const std::filesystem::path& report, std::string_view label) {
  std::ifstream file(report);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) {
      return std::stod(line.substr(label.size()));
    }
    if (line.ends_with(label)) {
      return std::stod(line);
    }
  }
  throw std::runtime_error("there is no total in " + report.string());
}

// Counts for each program that this process starts from now on, and not for this process. The
// descriptor is negative if the kernel refuses.
Descriptor open_system_call_counter() {
  perf_event_attr event{.type = PERF_TYPE_TRACEPOINT, .size = sizeof event};
  if (!(std::ifstream("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id") >> event.config)) {
    return Descriptor(-1);
  }
  event.disabled = event.inherit = event.enable_on_exec = 1;
  constexpr pid_t this_process = 0;
  constexpr int any_core = -1;
  constexpr int no_group = -1;
  return Descriptor(static_cast<int>(::syscall(SYS_perf_event_open, &event, this_process, any_core,
                                               no_group, PERF_FLAG_FD_CLOEXEC)));
}

double count_with_strace(Server& server, std::size_t jobs, const std::function<void()>& work) {
  const std::string report = server.file("strace.out");
  // With --daemonize the server, and not strace, is the process that gets the signal.
  server.restart_under({"strace", "--daemonize", "--follow-forks", "--summary-only",
                        "--summary-columns=calls,name", "--output=" + report},
                       jobs);
  work();
  server.process().end_with(abrupt_end);
  return reported_number(report, " total");
}

}  // namespace

double count_instructions(Server& server, std::size_t jobs, const std::function<void()>& work) {
  const std::string report = server.file("cachegrind.out");
  server.restart_under({"valgrind", "--tool=cachegrind", "--cache-sim=no", "--vgdb=no",
                        "--cachegrind-out-file=" + report},
                       jobs);
  work();
  server.process().end_with(abrupt_end);
  return reported_number(report, "summary: ");
}

double count_system_calls(Server& server, std::size_t jobs, const std::function<void()>& work) {
  const Descriptor counter = open_system_call_counter();
  if (counter.get() < 0) {
    return count_with_strace(server, jobs, work);
  }
  server.restart(jobs);
  work();
  std::uint64_t calls = 0;
  checked(::read(counter.get(), &calls, sizeof calls), "cannot read the count of system calls");
  return static_cast<double>(calls);
}

bool kernel_counts_system_calls() {
  return open_system_call_counter().get() >= 0;
}

}  // namespace haricot::bench
