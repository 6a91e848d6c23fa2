// Random settings and options for a history with expiry, duplicates and groups. Each seed leaves
// out some of the settings, so that the others get their turn.
#pragma once

#include <random>

#include "tests/storage/reference_values.hpp"

namespace haricot::storage {

inline constexpr std::array group_names = {"one", "two", "a-group-with-a-long-name"};

class RandomTerms {
 public:
  explicit RandomTerms(std::uint32_t seed) : random_(seed + 0x7e435U) {}

  void add_to(TubeSettings& settings, bool for_pattern) {
    if (settings.empty() && below(3) == 0) {
      return;
    }
    const auto maybe = [&](std::size_t which, auto& setting, auto value) {
      if (in_use_[which] && below(2) == 0) {
        setting = value;
      }
    };
    maybe(0, settings.ttl, time());
    maybe(1, settings.on_expiry,
          below(4) == 0 ? protocol::OnExpiry::remove : protocol::OnExpiry::bury);
    // Jobs are often buried together. No two tubes keep them for the same time, since it is not
    // defined which of those would discard first.
    if (!for_pattern) {
      maybe(2, settings.keep_failed, below(5) == 0 ? Millis(0) : Seconds(below(4)) + ++fraction_);
    }
    maybe(3, settings.key_by, protocol::KeySource{std::array{"body", "/t", "/u"}.at(below(3))});
    maybe(4, settings.key_ttl, 3 * time());
    maybe(5, settings.on_duplicate, on_duplicate());
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, const auto& value) {
          settings.lifted[setting.tag] = settings.lifted[setting.tag] && !value;
        },
        settings);
  }

  void add_to(reference::Put& put) {
    put.job.group = below(2) == 0 ? group() : "";
    put.job.wait_for = below(3) == 0 ? group() : "";
    put.job.state = below(20) == 0 ? JobState::buried : JobState::ready;
    put.is_rerun = below(20) == 0;
    if (below(5) == 0) {
      put.on_duplicate = on_duplicate();
    }
    if (below(4) == 0) {
      (below(4) == 0 ? put.expires_in : put.ttl) = time();
    }
  }

  /// Now and then 0.
  Millis time() { return Millis(below(6) == 0 ? 0 : 1 + below(4000)); }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  std::string group() { return group_names.at(below(groups_)); }
  protocol::OnDuplicate on_duplicate() {
    return below(3) == 0 ? protocol::OnDuplicate::ignore : protocol::OnDuplicate::replace;
  }

  std::mt19937 random_;
  std::size_t groups_ = 1 + below(group_names.size());
  std::bitset<6> in_use_{below(64) | below(64)};
  Millis fraction_{0};
};

}  // namespace haricot::storage
