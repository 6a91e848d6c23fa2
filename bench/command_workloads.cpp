// The workloads of the `haricot` command: its rate beside the load generator's, and its memory.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <fstream>

#include <fmt/format.h>

#include "bench/load.hpp"
#include "bench/workloads.hpp"

namespace haricot::bench {
namespace {

enum class Input { lines, dump };

// The file has no name, so nothing is left to remove.
Descriptor make_input(const Trial& trial, Input input) {
  const std::filesystem::path path = trial.machine.folder / fmt::format("input-{}", ::getpid());
  std::ofstream file(path);
  Descriptor reader(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot make the input"));
  std::filesystem::remove(path);
  file << (input == Input::dump ? "{\"type\":\"dump\",\"version\":1}\n" : "");
  for (std::size_t job = 1; job <= trial.size; ++job) {
    const std::string body = fmt::format("{:x<{}}", job, usual_body_size);
    if (input == Input::lines) {
      file << body << '\n';
    } else {
      file << R"({"type":"job","id":)" << job << R"(,"tube":"default","state":"ready","pri":1024,)"
           << R"("ttr_ms":60000,"body":")" << body << "\"}\n";
    }
  }
  if (!(file << (input == Input::dump ? "{\"type\":\"end\"}\n" : "") << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
  return reader;
}

// It inherits the generator's core.
pid_t spawn(std::vector<std::string> words, const Descriptor& input) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
  }
  return pid;
}

// Waits for a good end, and returns the peak of resident bytes. That is read while the process
// runs, because the figure that `wait4` gives starts from this program's own.
double await_peak(pid_t pid) {
  const Descriptor process(
      checked(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), "pidfd_open"));
  pollfd ended{process.get(), POLLIN, 0};
  double peak = unmeasured;
  do {
    std::ifstream status(fmt::format("/proc/{}/status", pid));
    for (std::string line; std::getline(status, line);) {
      peak = line.starts_with("VmHWM:") ? 1024 * std::stod(line.substr(6)) : peak;
    }
  } while (checked(::poll(&ended, 1, 10), "poll") == 0);
  int status = 0;
  checked(::waitpid(pid, &status, 0), "waitpid");
  if (status != 0) {
    throw std::runtime_error("the haricot command failed");
  }
  return peak;
}

template <Input input>
Sample move_jobs(const Trial& trial) {
  const Server server = trial.start(Durability::memory);
  if (trial.command.empty()) {
    Load load(server);
    load.add({.role = Role::producer, .connections = 4, .depth = 64});
    return load.put(trial.size);
  }
  const Descriptor file = make_input(trial, input);
  std::vector<std::string> words{trial.command,
                                 fmt::format("--server=127.0.0.1:{}", server.port())};
  if (input == Input::lines) {
    words.insert(words.end(), {"put", "default", "--lines"});
  } else {
    words.emplace_back("load");
  }
  const auto began = Clock::now();
  const double peak = await_peak(spawn(std::move(words), file));
  const Seconds elapsed = Clock::now() - began;
  if (server.connect().call("stats").count("current-jobs-ready") != trial.size) {
    throw std::runtime_error("the haricot command did not put every job once");
  }
  return {.jobs_per_second = static_cast<double>(trial.size) / elapsed.count(), .bytes_each = peak};
}

constexpr Figure peak_bytes{"peak resident bytes", &Sample::bytes_each, Unit::count};

constexpr auto command_table = std::to_array<Workload>({
    {"put-lines", "haricot put --lines, {} jobs",  //
     throughput, move_jobs<Input::lines>, 1'000'000, 0.25, 0.5, Contrast::generator},
    {"load", "haricot load, {} jobs",  //
     throughput, move_jobs<Input::dump>, 1'000'000, 0.25, 0.5, Contrast::generator},
    {"put-lines-memory", "haricot put --lines, {} jobs",  //
     peak_bytes, move_jobs<Input::lines>, 100'000, 0, 0, Contrast::sizes},
    {"load-memory", "haricot load, {} jobs",  //
     peak_bytes, move_jobs<Input::dump>, 100'000, 0, 0, Contrast::sizes},
});

}  // namespace

std::span<const Workload> command_workloads() {
  return command_table;
}

}  // namespace haricot::bench
