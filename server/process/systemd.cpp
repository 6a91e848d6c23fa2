#include "server/process/systemd.hpp"

#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <fmt/format.h>

#include "server/process/exit.hpp"
#include "server/process/spool.hpp"

namespace haricot::server::systemd {
namespace {

/// Far more than the steps between two reports of progress take.
constexpr std::chrono::microseconds more_time = std::chrono::seconds(90);

/// Null until the first report. `sd_notify` waits while the manager's socket is full.
Spool* reports = nullptr;

void notify(const std::string& state) {
  if (reports == nullptr && std::getenv("NOTIFY_SOCKET") != nullptr) {
    reports = &Spool::start(
        [](std::string_view text) { return sd_notify(0, std::string(text).c_str()) > 0; });
  }
  if (reports != nullptr) {
    reports->add(state);
  }
}

/// A line end would begin another assignment.
std::string status_line(const std::string& status) {
  return "STATUS=" + status.substr(0, status.find('\n'));
}

}  // namespace

std::vector<InheritedSocket> inherited_sockets() {
  char** names = nullptr;
  const int count = sd_listen_fds_with_names(1, &names);
  if (count < 0) {
    throw BadUsage("cannot take the sockets that LISTEN_FDS announces: " +
                   std::generic_category().message(-count));
  }
  std::vector<InheritedSocket> sockets;
  for (int i = 0; i < count; ++i) {
    sockets.push_back({SD_LISTEN_FDS_START + i, names[i]});
    std::free(names[i]);
  }
  std::free(names);
  for (const InheritedSocket& socket : sockets) {
    if (sd_is_socket(socket.descriptor, AF_UNSPEC, SOCK_STREAM, 1) <= 0) {
      throw BadUsage(fmt::format(
          "inherited socket '{}' is no listening stream socket. Use ListenStream= and Accept=no",
          socket.name));
    }
  }
  return sockets;
}

void report_starting(const std::string& status) {
  notify(fmt::format("EXTEND_TIMEOUT_USEC={}\n{}", more_time.count(), status_line(status)));
}

void report_ready(const std::string& status) {
  notify("READY=1\n" + status_line(status));
}

void report_reloading() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / std::chrono::microseconds(1)));
}

void report_stopping() {
  notify("STOPPING=1\n" + status_line("stopping"));
}

void report_status(const std::string& status) {
  notify(status_line(status));
}

void report_main_process(int pid) {
  notify(fmt::format("MAINPID={}", pid));
}

void finish_reports() {
  if (reports != nullptr) {
    reports->drain();
  }
}

std::optional<std::chrono::microseconds> watchdog_interval() {
  std::uint64_t timeout = 0;
  if (sd_watchdog_enabled(0, &timeout) <= 0) {
    return std::nullopt;
  }
  return std::chrono::microseconds(timeout / 2);
}

void feed_watchdog() {
  notify("WATCHDOG=1");
}

bool logs_to_journal() {
  // The variable is inherited, so it counts only if it names our own stream.
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

}  // namespace haricot::server::systemd
