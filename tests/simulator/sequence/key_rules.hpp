// What is promised of keys: a delete keeps one, and nothing takes one away without a reason.
#pragma once

#include "tests/simulator/sequence/event.hpp"

namespace haricot::test {

class KeyRules {
 public:
  /// Throws `Violation`.
  void check(const Event& event);

  /// Whether a put that replaces nothing may be answered as a duplicate. `producer` is who asks.
  static bool may_swallow(const storage::Queue& queue, std::string_view tube, std::string_view key,
                          storage::ClientId producer);

  /// What should have happened by `time`, and has not. Empty if there is nothing.
  std::string overdue_in(const storage::Queue& queue, storage::TimePoint time) const;

 private:
  /// A key that was freed unasked. The next change must be what has taken it.
  struct Taken {
    storage::JobId from;
    std::string tube;
    std::string key;
    bool was_kept = false;
    /// Whether any put may take it, or only one that replaces.
    bool yields = false;
    bool yields_to_replace = false;
  };

  void note_freeing(const Event& event);
  static void check_put(const Event& event, const storage::JobImage& job,
                        const std::vector<Taken>& taken);

  std::vector<Taken> taken_;
};

}  // namespace haricot::test
