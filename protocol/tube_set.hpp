// Some tubes, given by names and patterns: those that a client has rights on.
#pragma once

#include <string>
#include <vector>

#include "protocol/words.hpp"

namespace haricot::protocol {

class TubeSet {
 public:
  /// Every tube.
  TubeSet() = default;
  /// Each is a tube's name or a pattern.
  explicit TubeSet(std::vector<std::string> entries);

  /// For names and patterns with commas between them. Nothing if one is neither.
  static std::optional<TubeSet> parse(std::string_view text);
  std::string text() const;
  const std::vector<std::string>& entries() const { return entries_; }

  bool is_all() const { return entries_.size() == 1 && entries_.front() == all_tubes; }
  /// A pattern is in it if every tube is that the pattern can match.
  bool contains(std::string_view name) const;

  /// As `tubes.visit_after`, but it passes only those that are in the set, and looks at no others.
  bool visit_after(const auto& tubes, std::string& last_seen, auto visit) const {
    for (const std::string& entry : entries_) {
      std::string place = std::max(last_seen, just_before(entry));
      bool goes_on = true;
      tubes.visit_after(place, [&](const auto& tube) {
        return matches(entry, tube.name) && (goes_on = visit(tube));
      });
      if (!goes_on) {
        last_seen = std::move(place);
        return false;
      }
    }
    return true;
  }
  void for_each_of(const auto& tubes, auto visit) const {
    std::string start;
    visit_after(tubes, start, [&](const auto& tube) {
      visit(tube);
      return true;
    });
  }

  bool operator==(const TubeSet&) const = default;

 private:
  /// A text that sorts before all that the entry matches, and after every earlier name.
  static std::string just_before(std::string_view entry);

  /// In order, and none matches another.
  std::vector<std::string> entries_{std::string(all_tubes)};
};

}  // namespace haricot::protocol
