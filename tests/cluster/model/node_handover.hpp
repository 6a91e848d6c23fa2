// A simulated node's attempt to hand over. It takes the steps of the two real processes, through
// the real sender and receiver.
#pragma once

#include "tests/cluster/model/node_process.hpp"

namespace haricot::test {

/// Destroying it ends whichever process is not to serve. That must be before the other ends.
class NodeHandover {
 public:
  NodeHandover(std::unique_ptr<NodeProcess>& serving, std::unique_ptr<NodeProcess> successor);
  NodeHandover(const NodeHandover&) = delete;
  NodeHandover& operator=(const NodeHandover&) = delete;
  ~NodeHandover();

  /// Gives the new process its turn. True if the pause may begin.
  bool run_turn(storage::TimePoint now, storage::WallClock clock);
  storage::TimePoint next_deadline() const { return other_->node->next_deadline(); }
  /// Puts the new process in the place of the one that serves.
  void pause(storage::TimePoint now);

 private:
  std::unique_ptr<NodeProcess>& serving_;
  std::unique_ptr<NodeProcess> other_;
  bool has_loaded_ = false;
};

}  // namespace haricot::test
