// What is stored of a tube or a pattern, as a plain value.
#pragma once

#include <string>

#include "storage/retry_rule.hpp"

namespace haricot::storage {

using protocol::TubeSettings;

inline constexpr std::string_view default_tube_name = "default";

struct Pause {
  /// Zero when there is no pause.
  Seconds length{0};
  TimePoint until;

  static Pause from(TimePoint now, Seconds length) {
    return length > Seconds(0) ? Pause{length, now + length} : Pause();
  }

  bool active() const { return length != Seconds(0); }
  bool operator==(const Pause&) const = default;
};

struct TubeImage {
  std::string name;
  TubeSettings settings;
  Pause pause;

  /// There is nothing to store of such a tube.
  bool plain() const { return settings.empty() && !pause.active(); }
};

}  // namespace haricot::storage
