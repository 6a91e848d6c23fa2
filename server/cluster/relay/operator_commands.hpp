// Runs the operator's commands, from `--tube` and signals, as a client of the node's own relay.
// They may be run twice, and wait for a leader as long as it takes.
#pragma once

#include <deque>

#include "server/engine/remote.hpp"

namespace haricot::server::cluster {

class OperatorCommands final : private RemoteClient {
 public:
  explicit OperatorCommands(Remote& remote) : remote_(remote) {}

  /// Its reply must be one line.
  void add(std::string line) { lines_.push_back(std::move(line)); }
  bool has_work() const { return session_ ? !session_->awaits_answer() : !lines_.empty(); }
  void run();
  bool all_answered() const { return lines_.empty(); }
  void drop_all();

 private:
  void answered(std::string replies) override;
  void cut_off() override {}
  std::string address() const override { return {}; }

  Remote& remote_;
  /// Those without a reply.
  std::deque<std::string> lines_;
  /// It lasts for one round.
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace haricot::server::cluster
