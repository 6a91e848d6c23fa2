// A child process with its output in a file, and the folder that it works in. When these objects
// go, the process and any that it has started are killed, and the folder is removed.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/connection.hpp"
#include "bench/sample.hpp"

namespace haricot::bench {

// Returns 0, or -1 with errno set.
int pin_to_cores(std::span<const std::size_t> cores);

class Folder {
 public:
  explicit Folder(const std::filesystem::path& parent);
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  // If an error is ending the round, it first shows the end of each *.log in the folder.
  ~Folder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

class Process {
 public:
  Process(std::vector<std::string> words, const std::filesystem::path& log,
          std::span<const std::size_t> cores);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Of all its threads, in the kernel too.
  Seconds cpu_time() const;
  // Throws if the process exits first.
  Connection connect_when_listening(Port port);

  void signal(int number) const;
  // Waits until a SIGKILL or a SIGSTOP has taken effect.
  void await_signal();
  // Whether it has exited, which it must do with status 0. Nothing more can be asked of it then.
  bool has_exited();
  void await_exit();
  // Sends a signal that kills it, and waits also for the tool that it may run under.
  void end_with(int number);

 private:
  // Until it has ended, but without collecting its status.
  void await_end() const;

  pid_t pid_ = 0;
  // It outlasts a handover.
  pid_t group_ = 0;
};

}  // namespace haricot::bench
