// Clients that meet in the shared tubes, so that no reply can be foretold. The checker judges them
// afterwards, job by job.
#pragma once

#include "tests/cluster/load/client.hpp"

namespace haricot::test {

class Producer final : public Client {
 public:
  using Client::Client;

 private:
  void begin() override;
  void act() override;
  void note(const Operation& operation, const Reply& reply) override;

  std::size_t depth_ = 1;
};

/// It holds a few jobs at a time, ends their attempts in every way, and at times just hangs up.
class Consumer final : public Client {
 public:
  using Client::Client;

 private:
  void begin() override;
  void act() override;
  void note(const Operation& operation, const Reply& reply) override;
  void work_on_a_job();

  std::size_t depth_ = 1;
  /// Some may have timed out.
  std::vector<std::uint64_t> held_;
};

/// It looks at the jobs of others, and kicks, takes and deletes them.
class Operator final : public Client {
 public:
  using Client::Client;

 private:
  void act() override;
  void note(const Operation& operation, const Reply& reply) override;
};

}  // namespace haricot::test
