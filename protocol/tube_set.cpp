#include "protocol/tube_set.hpp"

#include <fmt/ranges.h>

namespace haricot::protocol {

// A pattern comes right before all that it matches, also a tube that has its stem for a name.
TubeSet::TubeSet(std::vector<std::string> entries) : entries_() {
  std::ranges::sort(entries, {}, [](const std::string& entry) {
    return std::pair(stem_of(entry), !is_pattern(entry));
  });
  for (std::string& entry : entries) {
    if (entries_.empty() || !matches(entries_.back(), entry)) {
      entries_.push_back(std::move(entry));
    }
  }
}

std::optional<TubeSet> TubeSet::parse(std::string_view text) {
  std::vector<std::string> entries;
  while (!text.empty()) {
    if (!is_tube_or_pattern(entries.emplace_back(take_until(text, ',')))) {
      return std::nullopt;
    }
  }
  return TubeSet(std::move(entries));
}

std::string TubeSet::text() const {
  return fmt::to_string(fmt::join(entries_, ","));
}

bool TubeSet::contains(std::string_view name) const {
  const auto after = std::ranges::upper_bound(entries_, stem_of(name), {}, stem_of);
  return after != entries_.begin() && matches(*std::prev(after), name);
}

std::string TubeSet::just_before(std::string_view entry) {
  std::string text(stem_of(entry));
  if (!text.empty()) {
    --text.back();
    text += '\x7f';
  }
  return text;
}

}  // namespace haricot::protocol
