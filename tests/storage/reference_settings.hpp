// The reference queue's patterns: which settings are in effect on a tube.
#pragma once

#include "tests/storage/reference_values.hpp"

namespace haricot::storage::reference {

/// By their names, such as `a*`.
using Patterns = std::map<std::string, TubeSettings>;

/// Goes from the shortest pattern to the tube itself, and each has the last word so far.
inline TubeSettings settings_in_effect(const Tube& tube, const Patterns& patterns) {
  TubeSettings result;
  const auto lay_over = [&](const TubeSettings& layer) {
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, auto& value, const auto& given) {
          if (given || layer.lifted[setting.tag]) {
            value = given;
          }
        },
        result, layer);
  };
  for (std::size_t length = 0; length <= tube.name.size(); ++length) {
    if (const std::string name = tube.name.substr(0, length) + "*"; patterns.contains(name)) {
      lay_over(patterns.at(name));
    }
  }
  lay_over(tube.own);
  return result;
}

}  // namespace haricot::storage::reference
