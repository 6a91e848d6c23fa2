// The clients of one run, from the first request to the audit.
#pragma once

#include "tests/cluster/load/client.hpp"

namespace haricot::test {

class Load {
 public:
  /// Each node gets a producer, two consumers, an operator and a soloist.
  Load(std::uint64_t seed, std::size_t nodes);

  /// Lets the clients finish, and then has the queue audited. It is to be called again and again,
  /// with all faults healed, until it returns true. Throws `Violation` if that takes too long.
  bool finish(Time now);

  Stage stage;
  /// `finish` adds one.
  std::vector<std::unique_ptr<Client>> clients;

 private:
  enum class Phase : std::uint8_t { running, consumers_end, producers_end, quiet, audit };

  void enter(Phase phase, Time now);
  void require_progress(Time now) const;

  Phase phase_ = Phase::running;
  Time phase_began_{0};
  /// The first so many clients are the producers.
  std::size_t nodes_;
};

}  // namespace haricot::test
