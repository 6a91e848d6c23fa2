#include "bench/command.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <fstream>

#include <fmt/format.h>

namespace haricot::bench {

Command::Command(const Trial& trial, const Server& server, std::vector<std::string> words,
                 int input) {
  words.insert(words.begin(), {trial.command, fmt::format("--server=127.0.0.1:{}", server.port())});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const int error =
      ::posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
  }
}

Command::~Command() {
  if (pid_ > 0) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
}

void Command::yield_to_generator() const {
  const sched_param no_priority{};
  checked(::sched_setscheduler(pid_, SCHED_IDLE, &no_priority), "sched_setscheduler");
}

bool Command::has_ended() {
  int status = 0;
  if (pid_ > 0 && checked(::waitpid(pid_, &status, WNOHANG), "waitpid") == pid_) {
    pid_ = 0;
  }
  if (status != 0) {
    throw std::runtime_error("the haricot command failed");
  }
  return pid_ == 0;
}

// The peak is read while the process runs, because the figure that `wait4` gives starts from this
// program's own.
Sample Command::await() {
  const Descriptor process(
      checked(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)), "pidfd_open"));
  pollfd ended{process.get(), POLLIN, 0};
  double peak = unmeasured;
  while (!has_ended()) {
    std::ifstream status(fmt::format("/proc/{}/status", pid_));
    for (std::string line; std::getline(status, line);) {
      peak = line.starts_with("VmHWM:") ? 1024 * std::stod(line.substr(6)) : peak;
    }
    checked(::poll(&ended, 1, 10), "poll");
  }
  return {.elapsed = Seconds(Clock::now() - began_).count(), .bytes_each = peak};
}

}  // namespace haricot::bench
