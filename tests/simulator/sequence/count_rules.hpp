// What is promised of a group's count of the members that are done.
#pragma once

#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

class CountRules {
 public:
  /// Throws `Violation`.
  void check(const Event& event);
  /// What should have happened by now, and has not. Empty if there is nothing.
  std::string overdue_in(const storage::Queue& queue) const;

 private:
  /// The count that the last delete calls for.
  struct Owed {
    std::string group;
    std::uint64_t done;
    /// A full disk goes without a group's first.
    bool is_excused;
  };

  void note_delete(const Event& event);

  std::optional<Owed> owed_;
};

}  // namespace haricot::test
