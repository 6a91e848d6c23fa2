// What is promised of the history. It may lose jobs in a crash, and when the disk is full. But it
// never invents or garbles one, and a clean stop or a handover loses none that the log has.
#pragma once

#include <map>
#include <set>

#include "tests/binlog/picture.hpp"

namespace haricot::test {

class FinishedJobs {
 public:
  /// For every job that finishes, while its queue still has it.
  void note(const storage::Job& job, std::string_view body, PortraitClock clock);
  /// At a clean stop. Without a clock nobody can tell which will expire, so it expects none.
  void expect_stored(const storage::Queue& queue, PortraitClock clock);
  /// Throws `Violation`. Gives how many jobs had to be there.
  std::size_t check(const storage::Queue& recovered, PortraitClock clock);

  /// The same for the two ends of a handover.
  static void check_copy(const storage::Queue& copy, const storage::Queue& original);

 private:
  /// An id may be issued again after a power cut.
  std::set<std::string> known_;
  /// With the wall time at which each expires.
  std::map<std::string, std::int64_t> expected_;
};

}  // namespace haricot::test
