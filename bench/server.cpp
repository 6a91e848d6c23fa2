#include "bench/server.hpp"

#include <linux/magic.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <fstream>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

Machine prepare_machine(const fs::path& folder) {
  const std::vector<std::size_t> cores = allowed_cores();
  if (cores.size() == 1) {
    fmt::print(stderr, "warning: the server and the generator must share the only core\n");
  }
  checked(pin_to_cores({&cores.back(), 1}), "cannot pin the generator");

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
  return {.server_core = cores.front(), .generator_core = cores.back(), .folder = folder};
}

Server::Server(const Machine& machine, const std::string& program, Durability durability,
               const std::vector<std::string>& flags, const std::string& preload)
    : core_(machine.server_core), folder_(machine.folder), command_{program, "-l", "127.0.0.1"} {
  command_.insert(command_.end(), flags.begin(), flags.end());
  if (!preload.empty()) {
    command_.insert(command_.begin(), {"/usr/bin/env", "LD_PRELOAD=" + preload});
  }
  if (durability != Durability::memory) {
    fs::create_directory(binlog());
    command_.insert(command_.end(), {"-b", binlog()});
  }
  if (durability == Durability::synced) {
    command_.emplace_back("-f0");
  }
  start(0);
}

Seconds Server::restart(std::size_t jobs, const std::vector<std::string>& flags) {
  process_.reset();
  command_.insert(command_.end(), flags.begin(), flags.end());
  const auto began = Clock::now();
  start(jobs);
  return Clock::now() - began;
}

void Server::restart_under(const std::vector<std::string>& tool, std::size_t jobs) {
  command_.insert(command_.begin(), tool.begin(), tool.end());
  command_.insert(command_.begin(), "/usr/bin/env");
  restart(jobs);
}

// smaps_rollup counts the pages, where statm and status give an estimate that lags.
double Server::resident_bytes() const {
  return 1024 * proc_field(fmt::format("/proc/{}/smaps_rollup", process_->pid()), "Rss:");
}

double Server::bytes_written() const {
  return proc_field(fmt::format("/proc/{}/io", process_->pid()), "write_bytes:");
}

double Server::peak_resident_bytes() const {
  return 1024 * proc_field(fmt::format("/proc/{}/status", process_->pid()), "VmHWM:");
}

void Server::forget_peak() const {
  constexpr char reset_peak = '5';
  const std::string path = fmt::format("/proc/{}/clear_refs", process_->pid());
  if (!(std::ofstream(path) << reset_peak << std::flush)) {
    throw std::runtime_error("cannot write " + path);
  }
}

double Server::context_switches() const {
  double switches = 0;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", process_->pid()))) {
    switches += proc_field(thread.path() / "status", "voluntary_ctxt_switches:");
    switches += proc_field(thread.path() / "status", "nonvoluntary_ctxt_switches:");
  }
  return switches;
}

void Server::start(std::size_t jobs) {
  port_ = free_port();
  std::vector<std::string> words = command_;
  words.insert(words.end(), {"-p", std::to_string(port_)});
  process_ =
      std::make_unique<Process>(std::move(words), folder_ / "server.log", std::span(&core_, 1));
  const std::size_t ready =
      process_->connect_when_listening(port_).call("stats").count("current-jobs-ready");
  if (ready != jobs) {
    throw std::runtime_error(fmt::format("the server started with {} jobs, not {}", ready, jobs));
  }
}

}  // namespace haricot::bench
