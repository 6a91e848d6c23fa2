// Runs the operator's commands, from `--tube`, `[[schedule]]` and signals, as a client of the
// node's own relay. They may be run twice, and wait for a leader as long as it takes.
#pragma once

#include <deque>

#include "server/engine/remote.hpp"

namespace haricot::server::cluster {

class OperatorCommands final : private RemoteClient {
 public:
  explicit OperatorCommands(Remote& remote) : remote_(remote) {}

  void add(std::string line, std::string body) {
    unanswered_.push_back({std::move(line), std::move(body)});
  }
  bool has_work() const { return session_ ? !session_->awaits_answer() : !unanswered_.empty(); }
  void run();
  bool all_answered() const { return unanswered_.empty(); }
  void drop_all();

 private:
  struct Request {
    std::string line;
    std::string body;
  };

  void answered(std::string replies) override;
  void cut_off() override {}
  std::string address() const override { return {}; }

  Remote& remote_;
  std::deque<Request> unanswered_;
  /// It lasts for one round.
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace haricot::server::cluster
