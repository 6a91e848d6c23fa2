#include "server/process/process.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/exit.hpp"

namespace haricot::server {
namespace {

/// Of a cgroup and all above it. A file that is missing, or says "max", sets none.
std::uint64_t lowest_limit(std::string_view root, std::string_view path, std::string_view file) {
  std::uint64_t lowest = UINT64_MAX;
  if (std::uint64_t limit = 0; std::ifstream(fmt::format("{}{}/{}", root, path, file)) >> limit) {
    lowest = limit;
  }
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos
             ? lowest
             : std::min(lowest, lowest_limit(root, path.substr(0, slash), file));
}

const passwd& find_user(const std::string& name) {
  const passwd* user = getpwnam(name.c_str());
  if (user == nullptr) {
    throw BadUsage(fmt::format("there is no user '{}'. Check -u", name));
  }
  return *user;
}

}  // namespace

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::uint64_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

std::uint64_t memory_ceiling() {
  auto ceiling = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream cgroups("/proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, and version 2 names no controller.
  for (std::string line; std::getline(cgroups, line);) {
    std::string_view path = line;
    protocol::take_until(path, ':');
    const std::string_view controllers = protocol::take_until(path, ':');
    if (controllers.empty()) {
      ceiling = std::min({ceiling, lowest_limit("/sys/fs/cgroup", path, "memory.max"),
                          lowest_limit("/sys/fs/cgroup", path, "memory.high")});
    } else if (controllers == "memory") {
      ceiling =
          std::min(ceiling, lowest_limit("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes"));
    }
  }
  return ceiling;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size());
  return name.data();
}

void check_user(const std::string& name) {
  find_user(name);
}

void become_user(const std::string& name) {
  const passwd& user = find_user(name);
  const uid_t uid = user.pw_uid;
  const gid_t gid = user.pw_gid;
  if (uid == getuid() && uid == geteuid()) {
    return;
  }
  if (initgroups(name.c_str(), gid) != 0 || setgid(gid) != 0 || setuid(uid) != 0) {
    throw std::runtime_error(fmt::format(
        "cannot become user '{}': {}. Start as root, or leave out -u", name, std::strerror(errno)));
  }
}

}  // namespace haricot::server
