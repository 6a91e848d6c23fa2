#include "client/command/work/child.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include <fmt/format.h>

#include "client/command/base/exit.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// A file and not a pipe, so that the worker never has to wait for a child to read.
client::Descriptor file_holding(std::string_view bytes) {
  client::Descriptor file(or_fail(::memfd_create("job", MFD_CLOEXEC), "make a file for the body"));
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        ::pwrite(file.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    done += static_cast<std::size_t>(or_fail(written, "store the body"));
  }
  return file;
}

/// Runs in the child, and returns only if the program could not be started. The worker has one
/// thread, so this may allocate.
void become(const Launch& launch, const std::array<int, 3>& streams) {
  for (int stream = 0; const int source : streams) {
    ::dup2(source, stream++);
  }
  for (const auto& variable : launch.environment) {
    ::setenv(variable.first, variable.second.c_str(), 1);
  }
  for (const int number : {SIGPIPE, SIGTERM, SIGINT}) {
    std::signal(number, SIG_DFL);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  launch.file_limit.restore();

  std::vector<char*> words;
  words.reserve(launch.program.size() + 1);
  for (const std::string& word : launch.program) {
    words.push_back(const_cast<char*>(word.c_str()));
  }
  words.push_back(nullptr);
  ::execvp(words.front(), words.data());
}

std::string advice_for(int error, const std::string& program) {
  const bool is_here = ::access(program.c_str(), F_OK) == 0;
  if (error == EACCES) {
    return "; make it executable with chmod +x";
  }
  if (error != ENOENT) {
    return "";
  }
  if (is_here && program.find('/') == std::string::npos) {
    return "; write ./" + program;
  }
  if (is_here) {
    return "; check the interpreter in its #! line, and that the line does not end in CRLF";
  }
  return program.find(' ') != std::string::npos ? "; no shell is involved, so write -- sh -c '...'"
                                                : "";
}

}  // namespace

Child::Child(const Launch& launch, const Reaper& reaper, Pipe output, Pipe errors)
    : reaper_(reaper),
      output_(std::move(output.reader), launch.output),
      errors_(std::move(errors.reader), STDERR_FILENO) {
  const client::Descriptor input = file_holding(launch.input);
  Pipe report;
  pid_ = or_fail(::fork(), "start a process");
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    reaper.watch(::getpid());
    become(launch, {input.get(), output.writer.get(), errors.writer.get()});
    const int error = errno;
    ::_exit(::write(report.writer.get(), &error, sizeof error) > 0 ? 127 : 126);
  }
  // A successful exec closes the child's end, and the read finds nothing.
  report.writer = {};
  if (int error = 0; ::read(report.reader.get(), &error, sizeof error) > 0) {
    reap();
    const std::string& program = launch.program.front();
    throw Failure(Exit::failure,
                  fmt::format("cannot run {}: {}{}", client::quoted(program),
                              std::generic_category().message(error), advice_for(error, program)));
  }
}

void Child::signal_group(int number) const {
  ::kill(-pid_, number);
  // The child may have moved to another process group, which the call above misses.
  if (::getpgid(pid_) != pid_) {
    ::kill(pid_, number);
  }
}

void Child::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({output_.descriptor(), POLLIN, 0});
  waits.push_back({errors_.descriptor(), POLLIN, 0});
}

std::optional<int> Child::tend() {
  output_.pump();
  errors_.pump();
  // WNOWAIT leaves the child a zombie, so that its group's number cannot be reused before `reap`
  // has killed the group.
  siginfo_t ended{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
  if (ended.si_pid == 0) {
    return std::nullopt;
  }
  const int status = reap();
  output_.finish();
  errors_.finish();
  return status;
}

int Child::reap() {
  int status = 0;
  if (pid_ > 0) {
    signal_group(SIGKILL);
    reaper_.forget(pid_);
    ::waitpid(std::exchange(pid_, 0), &status, 0);
  }
  return status;
}

std::string describe_status(int status) {
  if (WIFEXITED(status)) {
    return fmt::format("exit status {}", WEXITSTATUS(status));
  }
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("killed by SIG{}", name)
                         : fmt::format("killed by signal {}", WTERMSIG(status));
}

}  // namespace haricot::command
