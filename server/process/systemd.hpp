// What haricotd says to systemd and takes from it. Outside systemd all of this does nothing.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace haricot::server::systemd {

struct InheritedSocket {
  int descriptor;
  std::string name;
};

/// Throws `BadUsage` for one that is not a listening stream socket.
std::vector<InheritedSocket> inherited_sockets();

/// The start is making progress, and must be given more time.
void report_starting(const std::string& status);
void report_ready(const std::string& status);
/// To be followed by `report_ready`.
void report_reloading();
void report_stopping();
void report_status(const std::string& status);
/// The last report of this process. Only the main process is heard.
void report_main_process(int pid);
/// Reports are sent in the background. This waits for them, as long as systemd takes them.
void finish_reports();

/// How often `feed_watchdog` is due, if at all.
std::optional<std::chrono::microseconds> watchdog_interval();
void feed_watchdog();

/// Whether standard error goes to the journal.
bool logs_to_journal();

}  // namespace haricot::server::systemd
