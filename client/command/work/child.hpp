// The process that runs one job, with the process group that it leads.
#pragma once

#include <optional>
#include <vector>

#include "client/command/work/file_limit.hpp"
#include "client/command/work/reaper.hpp"
#include "client/command/work/relay.hpp"

namespace haricot::command {

struct Launch {
  const std::vector<std::string>& program;
  std::vector<std::pair<const char*, std::string>> environment;
  std::string_view input;
  /// Where the child's stdout goes. Its stderr goes to ours.
  int output;
  const FileLimit& file_limit;
};

class Child {
 public:
  /// Throws a `Failure` if the program cannot be started.
  Child(const Launch& launch, const Reaper& reaper) : Child(launch, reaper, {}, {}) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { reap(); }

  void signal_group(int number) const;
  void add_waits(std::vector<pollfd>& waits) const;

  /// Passes on its output. Once it has ended: kills what it left running, and gives its status in
  /// the form of `waitpid`.
  std::optional<int> tend();

  std::string_view error_tail() const { return errors_.tail(); }

 private:
  Child(const Launch& launch, const Reaper& reaper, Pipe output, Pipe errors);
  int reap();

  const Reaper& reaper_;
  Relay output_;
  Relay errors_;
  pid_t pid_ = 0;
};

/// Such as "exit status 3" or "killed by SIGSEGV".
std::string describe_status(int status);

}  // namespace haricot::command
