#include "server/handover/child.hpp"

#include <spawn.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include <fmt/format.h>

#include "server/handover/held_signals.hpp"
#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {
namespace {

constexpr int childs_conduit = 3;

std::vector<std::string> childs_environment() {
  std::vector<std::string> entries = {fmt::format("{}={}", conduit_variable, childs_conduit)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    // It names this process, and would tell the next that the watchdog is not for it.
    if (!std::string_view(*entry).starts_with("WATCHDOG_PID=")) {
      entries.emplace_back(*entry);
    }
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// Gives 0, or an error's number.
int spawn(pid_t& pid, char* const* words, char* const* environment, int conduit) {
  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, conduit, childs_conduit);
  // Asio's sockets would outlast the exec, and a client would then never see its own closed.
  posix_spawn_file_actions_addclosefrom_np(&files, childs_conduit + 1);

  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  const sigset_t blocked = control_signal_set();
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const int error = posix_spawn(&pid, own_path().c_str(), &files, &attributes, words, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::string own_path() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  return reinterpret_cast<const char*>(getauxval(AT_EXECFN));
}

Child Child::start(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {program_invocation_name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = childs_environment();

  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure(fmt::format("cannot make a socket pair: {}", std::strerror(errno)));
  }
  Child child{.conduit = ends[0]};
  const int error =
      spawn(child.pid, pointers_to(words).data(), pointers_to(environment).data(), ends[1]);
  ::close(ends[1]);
  if (error != 0) {
    ::close(ends[0]);
    throw Failure(fmt::format("cannot start {}: {}", own_path(), std::strerror(error)));
  }
  return child;
}

std::optional<std::string> reap(pid_t child) {
  int status = 0;
  const pid_t ended = ::waitpid(child, &status, WNOHANG);
  if (ended <= 0) {
    // Where SIGCHLD is ignored, the kernel keeps no status.
    return ended < 0 ? std::optional<std::string>("ended") : std::nullopt;
  }
  return WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                           : fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                                         strsignal(WTERMSIG(status)));
}

}  // namespace haricot::server::handover
