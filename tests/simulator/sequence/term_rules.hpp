// What is promised of expiry, of `keep-failed`, and of jobs that wait for a group.
#pragma once

#include "protocol/options.hpp"
#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

class TermRules {
 public:
  /// These two throw `Violation`.
  void check(const Event& event);
  /// A put with these options has made this job, or has replaced it.
  void check_put(storage::JobId id, const protocol::Options& asked, bool has_replaced) const;

  /// What should have happened by `time`, and has not. Empty if there is nothing.
  static std::string overdue_in(const storage::Queue& queue, storage::TimePoint time);

 private:
  struct Put {
    std::string group;
    std::string wait_for;
    /// From the end of its delay to its expiry, if it has one.
    std::optional<storage::Duration> life;
    std::optional<storage::Millis> tubes_ttl;
  };

  /// Every whole image of a job, since one that replaces looks no different from an edit.
  std::multimap<storage::JobId, Put> puts_;
};

}  // namespace haricot::test
