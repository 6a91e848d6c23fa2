// Makes the queue's schedules follow the config file, with the commands that a client would send.
// A node leaves them to its leader. A server that stands alone runs them, and tries those that were
// refused again, so that a full disk stops no start.
#pragma once

#include <deque>

#include "server/config/options.hpp"
#include "server/engine/engine.hpp"
#include "server/net/services.hpp"

namespace haricot::server {

class ConfiguredSchedules final : private Requester {
 public:
  explicit ConfiguredSchedules(Engine& engine) : engine_(engine) {}

  /// A turn must follow. `cluster` is null on a server that stands alone.
  void apply(const Options& options, ClusterService* cluster);

  /// Those of the file that was last applied. A handover passes them on, before the next `apply`.
  const std::vector<std::string>& names() const { return names_; }
  void inherit(std::vector<std::string> names) { names_ = std::move(names); }

  storage::TimePoint next_deadline() const { return retry_due_; }
  void retry_if_due();

 private:
  struct Request {
    std::string line;
    std::string body;
    /// What a message about it begins with.
    std::string origin;
    bool was_refused = false;
  };

  std::vector<std::string> stored_names() const;
  Result run(const Request& request);

  void proceed() override;
  void publish() override {}
  void abandon() override {}

  Engine& engine_;
  std::vector<std::string> names_;
  /// Those that were refused are at the back.
  std::deque<Request> undone_;
  storage::TimePoint retry_due_ = storage::never;

  /// Never connected, and marked as counted, so that `stats` shows no client that is not there.
  storage::Client client_;
  Caller caller_{.client = client_, .is_producer = true};
};

}  // namespace haricot::server
