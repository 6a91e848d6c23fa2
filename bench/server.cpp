#include "bench/server.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include <fstream>
#include <thread>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

namespace fs = std::filesystem;

int pin_to_core(std::size_t core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  return ::sched_setaffinity(0, sizeof cores, &cores);
}

std::vector<std::size_t> allowed_cores() {
  cpu_set_t allowed;
  checked(::sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
  std::vector<std::size_t> cores;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) {
      cores.push_back(core);
    }
  }
  return cores;
}

double proc_field(const fs::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) {
      return std::stod(line.substr(label.size()));
    }
  }
  throw std::runtime_error(fmt::format("cannot read '{}' from {}", label, path.string()));
}

fs::path make_folder_in(const fs::path& parent) {
  std::string name = parent / "server-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  }
  return name;
}

}  // namespace

Machine prepare_machine(const fs::path& folder) {
  const std::vector<std::size_t> cores = allowed_cores();
  if (cores.size() == 1) {
    fmt::print(stderr, "warning: the server and the generator must share the only core\n");
  }
  checked(pin_to_core(cores.back()), "cannot pin the generator");

  rlimit descriptors{};
  checked(::getrlimit(RLIMIT_NOFILE, &descriptors), "getrlimit");
  descriptors.rlim_cur = descriptors.rlim_max;
  checked(::setrlimit(RLIMIT_NOFILE, &descriptors), "setrlimit");

  fs::create_directories(folder);
  struct statfs disk{};
  checked(::statfs(folder.c_str(), &disk), "statfs");
  if (disk.f_type == TMPFS_MAGIC) {
    fmt::print(stderr, "warning: {} is in memory, where a sync is free; give --dir a disk\n",
               folder.string());
  }
  return {.server_core = cores.front(), .folder = folder};
}

Server::Server(const Machine& machine, const std::string& program, Durability durability,
               const std::vector<std::string>& flags)
    : core_(machine.server_core),
      folder_(make_folder_in(machine.folder)),
      command_{program, "-l", "127.0.0.1"} {
  try {
    command_.insert(command_.end(), flags.begin(), flags.end());
    if (durability != Durability::memory) {
      fs::create_directory(folder_ / "binlog");
      command_.insert(command_.end(), {"-b", folder_ / "binlog"});
    }
    if (durability == Durability::synced) {
      command_.emplace_back("-f0");
    }
    start(0);
  } catch (...) {
    clean_up(true);
    throw;
  }
}

Server::~Server() {
  clean_up(std::uncaught_exceptions() > 0);
}

Seconds Server::restart(std::size_t jobs) {
  kill();
  const auto began = Clock::now();
  start(jobs);
  return Clock::now() - began;
}

Seconds Server::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid_, &clock) != 0 || ::clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("cannot read the server's CPU time");
  }
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// smaps_rollup counts the pages, where statm and status give an estimate that lags.
double Server::resident_bytes() const {
  return 1024 * proc_field(fmt::format("/proc/{}/smaps_rollup", pid_), "Rss:");
}

double Server::context_switches() const {
  double switches = 0;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", pid_))) {
    switches += proc_field(thread.path() / "status", "voluntary_ctxt_switches:");
    switches += proc_field(thread.path() / "status", "nonvoluntary_ctxt_switches:");
  }
  return switches;
}

void Server::spawn() {
  port_ = free_port();
  std::vector<std::string> words = command_;
  words.insert(words.end(), {"-p", std::to_string(port_)});
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) {
    arguments[index] = words[index].data();
  }
  const Descriptor log(
      checked(::open((folder_ / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
              "cannot make the server's log"));

  pid_ = ::fork();
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(log.get(), STDOUT_FILENO);
    ::dup2(log.get(), STDERR_FILENO);
    if (pin_to_core(core_) == 0) {
      ::execv(arguments[0], arguments.data());
    }
    std::perror(arguments[0]);
    ::_exit(127);
  }
  checked(pid_, "fork");
}

Connection Server::connect_when_listening() {
  const auto deadline = Clock::now() + std::chrono::seconds(patience_seconds);
  for (;;) {
    try {
      return connect();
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

void Server::start(std::size_t jobs) {
  spawn();
  const std::size_t ready = connect_when_listening().call("stats").count("current-jobs-ready");
  if (ready != jobs) {
    throw std::runtime_error(fmt::format("the server started with {} jobs, not {}", ready, jobs));
  }
}

void Server::kill() {
  if (pid_ > 0) {
    ::kill(pid_, SIGKILL);
    ::waitpid(std::exchange(pid_, 0), nullptr, 0);
  }
}

void Server::clean_up(bool show_log) {
  kill();
  if (show_log && interrupted == 0) {
    std::ifstream log(folder_ / "log");
    for (std::string line; std::getline(log, line);) {
      std::fprintf(stderr, "\n  server: %s", line.c_str());
    }
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace haricot::bench
