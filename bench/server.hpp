// A server process under test: started on a free loopback port and its own core, watched through
// /proc, and killed, with its files removed, when the object goes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "bench/connection.hpp"
#include "bench/sample.hpp"

namespace haricot::bench {

// Where servers run.
struct Machine {
  std::size_t server_core = 0;
  // Each server gets a folder of its own in here.
  std::filesystem::path folder;
};

// Pins this process to a core, leaving another for the servers, raises its descriptor limit and
// makes the folder. Warns on stderr of what would make the figures misleading.
Machine prepare_machine(const std::filesystem::path& folder);

// No flag, `-b`, and `-b -f0`.
enum class Durability { memory, binlog, synced };

class Server {
 public:
  // Returns once the server has answered a command.
  Server(const Machine& machine, const std::string& program, Durability durability,
         const std::vector<std::string>& flags = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Port port() const { return port_; }
  Connection connect() const { return Connection(port_); }

  // Sends SIGKILL and starts the server again on the same binlog. Returns the time from that start
  // to the first reply, which must count `jobs` ready jobs.
  Seconds restart(std::size_t jobs);

  // These three cover all of the server's threads.
  Seconds cpu_time() const;
  double resident_bytes() const;
  double context_switches() const;

 private:
  void spawn();
  Connection connect_when_listening();
  void start(std::size_t jobs);
  void kill();
  void clean_up(bool show_log);

  std::size_t core_;
  std::filesystem::path folder_;
  std::vector<std::string> command_;
  Port port_ = 0;
  pid_t pid_ = 0;
};

}  // namespace haricot::bench
