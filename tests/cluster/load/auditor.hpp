// The last client of a run. It looks at every id that was ever issued, and deletes the jobs that it
// finds, so that a lost job and a stray one both show in the history.
#pragma once

#include "tests/cluster/load/client.hpp"

namespace haricot::test {

class Auditor final : public Client {
 public:
  using Client::Client;

 private:
  void act() override;
  void note(const Operation& operation, const Reply& reply) override;

  /// The id of its own put, which is above all others.
  std::optional<std::uint64_t> highest_;
  std::uint64_t next_ = 1;
  std::vector<std::uint64_t> found_;
};

}  // namespace haricot::test
