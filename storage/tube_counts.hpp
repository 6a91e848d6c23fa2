// What a queue knows of a tube that no change carries, for the process that takes its place.
#pragma once

#include <string>

#include "storage/tube.hpp"

namespace haricot::storage {

struct TubeCounts {
  std::string name;
  TubeTotals totals;
  /// See `Tube::inherited`.
  TubeTotals earlier;
  /// The totals are those that `RecentTubes` keeps under this name.
  bool is_recent = false;
  /// See `Queue::impose`.
  bool has_unstored_settings = false;
};

}  // namespace haricot::storage
