#include "storage/patterns.hpp"

namespace haricot::storage {

using protocol::stem_of;

const Pattern* Patterns::find(std::string_view name) const {
  const auto found = by_stem_.find(stem_of(name));
  return found != by_stem_.end() ? &found->second : nullptr;
}

// Any pattern that matches the name also matches all the stems that sort between the two.
const Pattern* Patterns::longest_for(std::string_view name) const {
  const auto after = by_stem_.upper_bound(stem_of(name));
  const Pattern* pattern = after != by_stem_.begin() ? &std::prev(after)->second : outer_;
  while (pattern != nullptr && !protocol::matches(pattern->name, name)) {
    pattern = pattern->parent;
  }
  return pattern;
}

const Profile::Shared& Patterns::profile_for(std::string_view tube) const {
  const Pattern* pattern = longest_for(tube);
  return pattern != nullptr ? pattern->profile : Profile::plain();
}

void Patterns::add(std::string_view name, const TubeSettings& settings) {
  Pattern pattern{std::string(name), settings, longest_for(name),
                  Profile::of(settings, profile_for(name))};
  by_stem_.emplace(stem_of(name), std::move(pattern));
}

Patterns::Revision Patterns::revise(std::string_view name, const TubeSettings& settings) const {
  Revision revision;
  revision.name = name;
  const Pattern* old = find(name);
  revision.fresh_.outer_ = old != nullptr ? old->parent : longest_for(name);
  if (!settings.empty()) {
    revision.fresh_.add(name, settings);
  }
  for (auto longer = by_stem_.upper_bound(stem_of(name));
       longer != by_stem_.end() && protocol::matches(name, longer->first); ++longer) {
    revision.fresh_.add(longer->second.name, longer->second.settings);
  }
  return revision;
}

void Patterns::apply(Revision& revision) {
  for (auto old = by_stem_.lower_bound(stem_of(revision.name));
       old != by_stem_.end() && protocol::matches(revision.name, old->first);) {
    old = by_stem_.erase(old);
  }
  by_stem_.merge(revision.fresh_.by_stem_);
}

}  // namespace haricot::storage
