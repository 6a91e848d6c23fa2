#include "server/process.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

#include <fmt/core.h>

namespace haricot::server {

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

void become_user(const std::string& name) {
  const passwd* user = getpwnam(name.c_str());
  if (user == nullptr) {
    throw std::runtime_error(fmt::format("there is no user '{}'. Check -u", name));
  }
  const uid_t uid = user->pw_uid;
  const gid_t gid = user->pw_gid;
  if (uid == getuid() && uid == geteuid()) {
    return;
  }
  if (initgroups(name.c_str(), gid) != 0 || setgid(gid) != 0 || setuid(uid) != 0) {
    throw std::runtime_error(fmt::format(
        "cannot become user '{}': {}. Start as root, or leave out -u", name, std::strerror(errno)));
  }
}

}  // namespace haricot::server
