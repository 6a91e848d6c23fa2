// A client that uses expiry, groups, keys and schedules, and works on the jobs that come of them.
// It keeps to one node, and connects again when it is lost. The witness judges what the cluster
// does; this only checks that each reply agrees with what has been committed.
#pragma once

#include "tests/cluster/load/reply.hpp"
#include "tests/cluster/simulator/log_witness.hpp"
#include "tests/simulator/sequence/request_maker.hpp"

namespace haricot::test {

class SequenceClient {
 public:
  /// It takes its own turns from here on.
  SequenceClient(SimulatedCluster& cluster, SimulatedNode& node, LogWitness& witness,
                 RequestMaker& maker, Dice& dice);

  /// It sends no more, and hangs up once it has its replies.
  void wind_down() { is_winding_down_ = true; }
  bool is_done() const { return is_winding_down_ && !link_; }

 private:
  void take_turn();
  void take_replies();
  void check(const SequenceRequest& request, const Reply& reply);
  void connect();
  void act();
  void settle_a_job();
  void meddle();
  void send(SequenceRequest request);
  void send_about(std::uint64_t job, SequenceRequest request);

  SimulatedCluster& cluster_;
  SimulatedNode& node_;
  LogWitness& witness_;
  RequestMaker& maker_;
  Dice& dice_;

  std::unique_ptr<SimulatedLink> link_;
  std::deque<SequenceRequest> unanswered_;
  /// Those of lost connections. They may yet be run, so their intents stay.
  std::vector<SequenceRequest> in_doubt_;
  std::vector<std::uint64_t> held_;
  std::uint64_t last_put_ = 0;
  bool is_winding_down_ = false;
};

}  // namespace haricot::test
