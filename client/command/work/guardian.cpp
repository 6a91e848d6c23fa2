#include "client/command/work/guardian.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <set>

#include "client/command/base/exit.hpp"

namespace haricot::command {
namespace {

[[noreturn]] void stand_guard(int pipe) {
  // What is sent to the worker's process group, or to its whole service, must not end this first.
  ::setpgid(0, 0);
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  ::prctl(PR_SET_NAME, "haricot-guard");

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

Guardian::Guardian() {
  Pipe pipe;
  pid_ = or_fail(::fork(), "start a process");
  if (pid_ == 0) {
    pipe.writer = {};
    stand_guard(pipe.reader.get());
  }
  pipe_ = std::move(pipe.writer);
}

Guardian::~Guardian() {
  pipe_ = {};
  ::waitpid(pid_, nullptr, 0);
}

void Guardian::tell(pid_t message) const {
  // If the guardian has been killed, the worker can still do its work.
  [[maybe_unused]] const ssize_t written = ::write(pipe_.get(), &message, sizeof message);
}

}  // namespace haricot::command
