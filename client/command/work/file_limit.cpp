#include "client/command/work/file_limit.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "client/command/base/exit.hpp"

namespace haricot::command {
namespace {

/// Its connection, and the pipes of its stdout and stderr.
constexpr std::size_t files_per_job = 3;
/// The waiting reserve and one idle connection.
constexpr std::size_t files_per_server = 2;
/// Starting a child takes five more for a moment. The rest is for the resolver and the TLS files.
constexpr std::size_t passing_files = 8;

/// How many more descriptors can be opened, counting no further than `enough`. The worker may have
/// inherited any number of open ones.
std::size_t count_free(rlim_t limit, std::size_t enough) {
  std::size_t count = 0;
  for (rlim_t number = 0; number < limit && count < enough; ++number) {
    count += ::fcntl(static_cast<int>(number), F_GETFD) < 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

FileLimit::FileLimit() {
  or_fail(::getrlimit(RLIMIT_NOFILE, &original_), "read the limit on open files");
  const rlimit raised{original_.rlim_max, original_.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

void FileLimit::restore() const {
  ::setrlimit(RLIMIT_NOFILE, &original_);
}

std::size_t FileLimit::spares_per_server(std::size_t concurrency, std::size_t servers) const {
  const rlim_t limit = static_cast<rlim_t>(::sysconf(_SC_OPEN_MAX));
  const std::size_t needed =
      concurrency * files_per_job + servers * files_per_server + passing_files;
  const std::size_t available = count_free(limit, needed + servers * concurrency);
  if (available < needed) {
    throw Failure(Exit::usage,
                  fmt::format("--concurrency {} needs {} open files, and the hard limit is {}; "
                              "run fewer jobs, or raise `ulimit -Hn` or the unit's LimitNOFILE",
                              concurrency, limit - available + needed, limit));
  }
  return 1 + (available - needed) / servers;
}

}  // namespace haricot::command
