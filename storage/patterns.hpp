// The patterns that have settings. Each knows what is in effect under it, so a new tube costs one
// look-up however many there are.
#pragma once

#include <map>

#include "storage/profile.hpp"

namespace haricot::storage {

struct Pattern {
  std::string name;
  TubeSettings settings;
  /// The next shorter one that matches all that this does, or null.
  const Pattern* parent = nullptr;
  Profile::Shared profile;
};

class Patterns {
 public:
  /// All that a change to one pattern makes new: that one, and the longer ones under it.
  class Revision;

  const Pattern* find(std::string_view name) const;
  /// The longest that matches a tube or a pattern, which may be that pattern itself. Null if none
  /// does.
  const Pattern* longest_for(std::string_view name) const;
  /// What a tube of this name inherits.
  const Profile::Shared& profile_for(std::string_view tube) const;

  /// Empty settings remove the pattern. The revision must be applied before any other is made.
  Revision revise(std::string_view name, const TubeSettings& settings) const;
  /// It allocates nothing, and leaves the revision only its name.
  void apply(Revision& revision);

  std::size_t size() const { return by_stem_.size(); }

  /// As `Tubes::visit_after`. A pattern comes before those that it matches.
  bool visit_after(std::string& last_seen, auto visit) const {
    auto entry =
        last_seen.empty() ? by_stem_.begin() : by_stem_.upper_bound(protocol::stem_of(last_seen));
    for (; entry != by_stem_.end(); ++entry) {
      if (!visit(entry->second)) {
        last_seen = entry->second.name;
        return false;
      }
    }
    return true;
  }

 private:
  void add(std::string_view name, const TubeSettings& settings);

  std::map<std::string, Pattern, std::less<>> by_stem_;
  /// For those of a revision: the longest of the others that matches them all.
  const Pattern* outer_ = nullptr;
};

class Patterns::Revision {
 public:
  /// The same as `Patterns::profile_for` will be, for a tube that the changed pattern matches.
  const Profile::Shared& profile_for(std::string_view tube) const {
    return fresh_.profile_for(tube);
  }

  /// Of the changed pattern.
  std::string name;

 private:
  friend class Patterns;

  Patterns fresh_;
};

}  // namespace haricot::storage
