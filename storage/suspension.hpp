// The two reasons for which a whole queue delivers no job: an operator's pause, and a restore that
// is not whole.
#pragma once

#include "storage/tube_image.hpp"

namespace haricot::storage {

/// The values are stored.
enum class RestoreStage : std::uint8_t {
  none,
  /// All jobs belong to the restore. The tubes' settings are still the server's own.
  jobs,
  /// The restore has begun to replace those too.
  tubes,
};

struct Suspension {
  Pause pause;
  RestoreStage restore = RestoreStage::none;

  bool restoring() const { return restore != RestoreStage::none; }
  bool active() const { return pause.active() || restoring(); }
  bool operator==(const Suspension&) const = default;
};

}  // namespace haricot::storage
