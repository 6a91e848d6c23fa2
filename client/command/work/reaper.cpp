#include "client/command/work/reaper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <set>

#include "client/command/base/exit.hpp"

namespace haricot::command {
namespace {

[[noreturn]] void run_reaper(int pipe) {
  // Leave the worker's process group and block all signals. Otherwise a signal sent to that group,
  // or to the whole service, could end the reaper before it has done its job.
  ::setpgid(0, 0);
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  ::prctl(PR_SET_NAME, "haricot-guard");

  // A positive number adds a group and a negative one removes it. The pipe ends with the worker.
  std::set<pid_t> groups;
  for (pid_t message = 0; ::read(pipe, &message, sizeof message) == sizeof message;) {
    if (message > 0) {
      groups.insert(message);
    } else {
      groups.erase(-message);
    }
  }
  for (const pid_t group : groups) {
    ::kill(-group, SIGKILL);
  }
  ::_exit(0);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  or_fail(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  reader = client::Descriptor(ends[0]);
  writer = client::Descriptor(ends[1]);
}

Reaper::Reaper() {
  Pipe pipe;
  pid_ = or_fail(::fork(), "start a process");
  if (pid_ == 0) {
    pipe.writer = {};
    run_reaper(pipe.reader.get());
  }
  pipe_ = std::move(pipe.writer);
}

Reaper::~Reaper() {
  pipe_ = {};
  ::waitpid(pid_, nullptr, 0);
}

void Reaper::tell(pid_t message) const {
  // If the reaper has been killed, the worker can still do its work.
  [[maybe_unused]] const ssize_t written = ::write(pipe_.get(), &message, sizeof message);
}

}  // namespace haricot::command
