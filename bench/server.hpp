// A server process under test: started on a free loopback port and its own core, watched through
// /proc, and killed, with its files removed, when the object goes.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "bench/process.hpp"

namespace haricot::bench {

// Where servers run.
struct Machine {
  std::size_t server_core = 0;
  std::size_t generator_core = 0;
  // Each server gets a folder of its own in here.
  std::filesystem::path folder;
};

// Pins this process to a core, leaving another for the servers, raises its descriptor limit and
// makes the folder. Warns on stderr of what would make the figures misleading.
Machine prepare_machine(const std::filesystem::path& folder);

// No flag, `-b`, and `-b -f0`.
enum class Durability { memory, binlog, synced };

// What the load generator needs of a server, or of a cluster.
class Service {
 public:
  virtual Connection connect() const = 0;
  virtual Seconds cpu_time() const = 0;

 protected:
  ~Service() = default;
};

class Server final : public Service {
 public:
  // Returns once the server has answered a command. `preload` is a library to start it with.
  Server(const Machine& machine, const std::string& program, Durability durability,
         const std::vector<std::string>& flags = {}, const std::string& preload = {});

  Port port() const { return port_; }
  Process& process() { return *process_; }
  Connection connect() const override { return Connection(port_); }

  // Sends SIGKILL and starts the server again on the same binlog. Returns the time from that start
  // to the first reply, which must count `jobs` ready jobs. `flags` are added from here on.
  Seconds restart(std::size_t jobs, const std::vector<std::string>& flags = {});
  // The same, with `tool` and its flags put before the server's command from here on.
  void restart_under(const std::vector<std::string>& tool, std::size_t jobs);
  // In the server's folder, and so removed with it.
  std::filesystem::path file(const std::string& name) const { return folder_ / name; }
  std::filesystem::path binlog() const { return file("binlog"); }
  // By the present process, as the kernel counts pages on their way to a disk.
  double bytes_written() const;

  // These three cover all of the server's threads.
  Seconds cpu_time() const override { return process_->cpu_time(); }
  double resident_bytes() const;
  double context_switches() const;

  // Since the start, or since `forget_peak`.
  double peak_resident_bytes() const;
  void forget_peak() const;

 private:
  void start(std::size_t jobs);

  std::size_t core_;
  Folder folder_;
  std::vector<std::string> command_;
  Port port_ = 0;
  std::unique_ptr<Process> process_;
};

}  // namespace haricot::bench
