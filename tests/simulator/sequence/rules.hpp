// The rules of expiry, groups, keys and schedules, held against each change that a queue makes.
// Both simulators use them. The lone server's also proves that a start brings back a prefix of
// those changes; the cluster's reads them from what etcd has committed.
#pragma once

#include "tests/simulator/sequence/count_rules.hpp"
#include "tests/simulator/sequence/key_rules.hpp"
#include "tests/simulator/sequence/term_rules.hpp"

namespace haricot::test {

/// A crash may come between changes that belong together, so each start needs new ones.
class SequenceRules {
 public:
  /// These two throw `Violation`.
  void check(const Event& event);
  /// For the reply to a `put-with`, of which `options` is the line after the size.
  void check_reply(std::string_view options, std::string_view word, storage::JobId id) const;

  /// What should have happened before `moment`, and has not. Empty if there is nothing.
  std::string overdue_in(const storage::Queue& queue, const Moment& moment) const;

 private:
  TermRules terms_;
  CountRules counts_;
  KeyRules keys_;
};

/// The part of a simulator's last words that is about these.
std::string describe(const SequenceCoverage& seen);

}  // namespace haricot::test
