// The reference queue's rates. It counts a bucket's missing tokens as the time that they take to
// come, and forgets a bucket once that has passed.
#pragma once

#include "tests/storage/reference_values.hpp"

namespace haricot::storage::reference {

class Buckets {
 public:
  bool has_token(const std::string& tube, TimePoint now) const {
    return !by_tube_.contains(tube) || by_tube_.at(tube).token_at() <= now;
  }

  void take_token(const Tube& tube, TimePoint now) {
    if (tube.settings.rate) {
      Bucket& bucket = by_tube_.try_emplace(tube.name, full(tube, now)).first->second;
      bucket.missing = bucket.missing_at(now) + bucket.per_token;
      bucket.since = now;
    }
  }

  /// For a tube that has new settings. As many tokens are missing as before.
  void follow_settings(const Tube& tube, TimePoint now) {
    if (!tube.settings.rate) {
      by_tube_.erase(tube.name);
    } else if (by_tube_.contains(tube.name)) {
      const Bucket old = by_tube_.at(tube.name);
      Bucket& bucket = by_tube_.at(tube.name) = full(tube, now);
      const Duration missing =
          (old.missing_at(now) * bucket.per_token.count() + old.per_token / 2) /
          old.per_token.count();
      bucket.missing = std::min(missing, bucket.burst * bucket.per_token);
    }
  }

  std::vector<std::string> tubes() const {
    std::vector<std::string> names;
    std::ranges::transform(by_tube_, std::back_inserter(names),
                           [](const auto& entry) { return entry.first; });
    return names;
  }

  /// When one of them has a token again, or is full.
  TimePoint next_deadline(TimePoint now) const {
    TimePoint next = never;
    for (const auto& [tube, bucket] : by_tube_) {
      next = std::min(next, bucket.token_at() > now ? bucket.token_at() : bucket.full_at());
    }
    return next;
  }

  void forget_full(TimePoint now) {
    std::erase_if(by_tube_, [&](const auto& entry) { return entry.second.full_at() <= now; });
  }

 private:
  struct Bucket {
    Duration per_token;
    std::int64_t burst;
    TimePoint since;
    Duration missing{0};

    TimePoint full_at() const { return since + missing; }
    TimePoint token_at() const { return full_at() - (burst - 1) * per_token; }
    Duration missing_at(TimePoint now) const { return std::max(full_at() - now, Duration(0)); }
  };

  static Bucket full(const Tube& tube, TimePoint now) {
    const auto [count, period] = *tube.settings.rate;
    const Duration rounding(Duration(period).count() % count != 0 ? 1 : 0);
    return {Duration(period) / count + rounding, tube.settings.burst.value_or(1), now};
  }

  /// Also of tubes that are gone.
  std::map<std::string, Bucket> by_tube_;
};

}  // namespace haricot::storage::reference
