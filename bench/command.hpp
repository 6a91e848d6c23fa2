// One run of the `haricot` command against a server, with its output discarded. It inherits the
// generator's core, and is killed if it still runs when the object goes.
#pragma once

#include "bench/workloads.hpp"

namespace haricot::bench {

class Command {
 public:
  Command(const Trial& trial, const Server& server, std::vector<std::string> words,
          int input = STDIN_FILENO);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // From now on it runs only while the generator waits, so it adds nothing to a round trip.
  void yield_to_generator() const;

  // Both throw if it failed. `await` gives its time, and its peak of resident bytes.
  bool has_ended();
  Sample await();

 private:
  Clock::time_point began_ = Clock::now();
  pid_t pid_ = 0;
};

}  // namespace haricot::bench
