// A server without a cluster, a log or sockets, with one connection. It says what the cluster
// should have answered to a client that has its tubes to itself.
#pragma once

#include <map>

#include "server/engine/session.hpp"
#include "tests/cluster/load/history.hpp"
#include "tests/cluster/load/reply.hpp"

namespace haricot::test {

class LoneServer final : private server::Stream {
 public:
  /// Runs the request. Gives its own reply if the cluster's differs by more than ids and times.
  std::optional<std::string> contradict(const Operation& operation, const Reply& clusters);

 private:
  std::string translate(const Operation& operation) const;
  bool agree(const Operation& operation, const Reply& own, const Reply& clusters);

  void resume() override;
  std::string address() const override { return "127.0.0.1:4000"; }

  storage::Queue queue_{storage::TimePoint(1h)};
  server::MemoryDurability durability_;
  server::Engine engine_{queue_, durability_, {.max_job_size = INT32_MAX}};
  server::Session session_{engine_, *this};
  std::string output_;
  /// From the cluster's to its own.
  std::map<std::uint64_t, std::uint64_t> ids_;
  std::map<std::string, std::string, std::less<>> marks_;
};

}  // namespace haricot::test
