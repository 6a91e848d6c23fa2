// A client with two tubes to itself, and no timer that ends within a run. So each reply, with its
// order of jobs and its counts, must be just what a lone server gives.
#pragma once

#include "tests/cluster/load/client.hpp"
#include "tests/cluster/load/lone_server.hpp"

namespace haricot::test {

class Soloist final : public Client {
 public:
  using Client::Client;

 private:
  void begin() override;
  void act() override;
  void note(const Operation& operation, const Reply& reply) override;

  void move_in();
  void send_any_command();
  void put_one();
  void name_a_job();
  void look();
  void sweep(Tube tube, JobState state, std::uint64_t most);
  void flush_all(Tube tube);
  void configure();
  void step_long_sweep();

  Tube any_tube() { return tubes_[dice_.below(tubes_.size())]; }
  /// Each is far longer than the last, so that no clock can change their order.
  std::chrono::seconds next_delay() { return long_time + 1000s * ++delays_; }

  std::optional<LoneServer> twin_;
  /// Each connection has new ones, since what the last had in flight may still take effect.
  std::vector<Tube> tubes_;
  std::vector<Tube> abandoned_;
  /// The latest that it has put or reserved.
  std::vector<std::uint64_t> jobs_;
  std::string mark_;
  std::int64_t delays_ = 0;
  /// The state of the many jobs that it has put for a long sweep.
  std::optional<JobState> heaped_;
};

}  // namespace haricot::test
