// What is stored of a tube, as a plain value.
#pragma once

#include <optional>
#include <string>

#include "storage/retry_rule.hpp"

namespace haricot::storage {

struct TubeSettings {
  RetryRule rule;
  std::optional<std::uint32_t> max_jobs;
  std::optional<std::uint32_t> max_reserved;

  bool empty() const { return rule.empty() && !max_jobs && !max_reserved; }
  bool operator==(const TubeSettings&) const = default;
};

struct Pause {
  /// Zero when there is no pause.
  Seconds length{0};
  TimePoint until;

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
