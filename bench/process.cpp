#include "bench/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <thread>

namespace haricot::bench {
namespace {

void show_end_of(const std::filesystem::path& log) {
  constexpr std::size_t most_lines = 10;
  std::deque<std::string> lines;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
    if (lines.size() > most_lines) {
      lines.pop_front();
    }
  }
  for (const std::string& line : lines) {
    std::fprintf(stderr, "\n  %s: %s", log.stem().c_str(), line.c_str());
  }
}

}  // namespace

int pin_to_cores(std::span<const std::size_t> cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const std::size_t core : cores) {
    CPU_SET(core, &set);
  }
  return ::sched_setaffinity(0, sizeof set, &set);
}

Folder::Folder(const std::filesystem::path& parent) {
  std::string name = parent / "server-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  }
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  if (std::uncaught_exceptions() > 0 && interrupted == 0) {
    for (const auto& file : std::filesystem::directory_iterator(path_, ignored)) {
      if (file.path().extension() == ".log") {
        show_end_of(file.path());
      }
    }
  }
  std::filesystem::remove_all(path_, ignored);
}

Process::Process(std::vector<std::string> words, const std::filesystem::path& log,
                 std::span<const std::size_t> cores) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const Descriptor output(checked(
      ::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "cannot make a log"));

  // So a server's successor becomes this program's child, and can be waited for.
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  pid_ = group_ = ::fork();
  // Both sides do this, since either may run first.
  ::setpgid(pid_, pid_);
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);
    if (pin_to_cores(cores) == 0) {
      ::execv(arguments[0], arguments.data());
    }
    std::perror(arguments[0]);
    ::_exit(127);
  }
  checked(pid_, "fork");
}

Process::~Process() {
  // Once none of the group is left, its number may be another's.
  if (::waitpid(-group_, nullptr, WNOHANG) >= 0) {
    ::kill(-group_, SIGKILL);
  }
  while (::waitpid(-group_, nullptr, 0) > 0) {
  }
}

Seconds Process::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid_, &clock) != 0 || ::clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("cannot read the server's CPU time");
  }
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Connection Process::connect_when_listening(Port port) {
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  for (;;) {
    try {
      return Connection(port);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::connection_refused || Clock::now() > deadline) {
        throw;
      }
    }
    if (::waitpid(pid_, nullptr, WNOHANG) == pid_) {
      pid_ = 0;
      throw std::runtime_error("the server exited as it started");
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Process::signal(int number) const {
  // A pid of 0 would mean this program's whole group.
  if (pid_ <= 0) {
    throw std::runtime_error("the server has exited");
  }
  checked(::kill(pid_, number), "kill");
}

void Process::await_signal() {
  int status = 0;
  const pid_t result = ::waitpid(pid_, &status, WUNTRACED);
  if (result == pid_ && !WIFSTOPPED(status)) {
    pid_ = 0;
  }
  checked(result, "waitpid");
}

bool Process::has_exited() {
  int status = 0;
  if (checked(::waitpid(pid_, &status, WNOHANG), "waitpid") == 0) {
    return false;
  }
  pid_ = 0;
  if (status != 0) {
    throw std::runtime_error("a process failed where it should have exited with status 0");
  }
  return true;
}

void Process::await_exit() {
  await_end();
  has_exited();
}

void Process::end_with(int number) {
  signal(number);
  await_end();
  while (::waitpid(-group_, nullptr, 0) > 0) {
  }
  pid_ = 0;
}

void Process::await_end() const {
  const Descriptor process(
      checked(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)), "pidfd_open"));
  pollfd ended{process.get(), POLLIN, 0};
  if (checked(::poll(&ended, 1, patience_seconds * 1000), "poll") == 0) {
    throw std::runtime_error("a process did not end in time");
  }
}

}  // namespace haricot::bench
