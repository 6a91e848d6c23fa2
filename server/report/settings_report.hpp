// What is reported of settings beside their values: where each comes from, and the patterns.
#pragma once

#include "protocol/tube_set.hpp"
#include "storage/tubes.hpp"

namespace haricot::server {

struct GivenSetting {
  protocol::Setting setting;
  /// As in `configure-tube`.
  std::string value;
  /// The tube or pattern that gives it.
  std::string_view from;
};

/// For a tube or a pattern, which need not exist. One that is lifted is among them.
std::vector<GivenSetting> origins_of_settings(const storage::Tubes& tubes, std::string_view name);

struct PatternPage {
  std::vector<const storage::Pattern*> patterns;
  /// Empty after the last.
  std::string next;
};

PatternPage list_patterns(const storage::Tubes& tubes, const protocol::TubeSet& within,
                          std::string after, std::size_t limit);

}  // namespace haricot::server
