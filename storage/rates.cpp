#include "storage/rates.hpp"

#include <cmath>

#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

/// A bucket that would take longer to fill holds fewer tokens, so that no time can overflow.
constexpr Duration longest_filling = std::chrono::years(50);

/// Rounded up, so that the rate is never passed.
Duration interval_of(protocol::Rate rate) {
  return (Duration(rate.period) + Duration(rate.count - 1)) / rate.count;
}

Duration slack_of(const TubeSettings& settings, Duration interval) {
  return std::min<std::int64_t>(settings.burst.value_or(1) - 1, longest_filling / interval) *
         interval;
}

}  // namespace

void Rates::prepare(Tube& tube, TimePoint now) {
  now_ = now;
  if (tube.bucket != nullptr) {
    return;
  }
  timers_.make_room_for(buckets_.size() + 1);
  const Duration interval = interval_of(tube.settings().rate.value());
  const Bucket full{&tube, false, interval, slack_of(tube.settings(), interval), now};
  auto& [name, bucket] = *buckets_.emplace(tube.name, full).first;
  bucket.name = name;
  tube.bucket = &bucket;
  schedule(bucket);
}

void Rates::take_token(Bucket& bucket) {
  bucket.full_at = std::max(bucket.full_at, now_) + bucket.interval;
  schedule(bucket);
}

void Rates::configure(Tube& tube) {
  if (const auto found = buckets_.find(tube.name); found != buckets_.end()) {
    found->second.tube = &tube;
    tube.bucket = &found->second;
    configure(*tube.bucket, tube.settings());
  }
}

void Rates::configure_absent(std::string_view pattern, const Patterns& patterns) {
  for (auto next = buckets_.lower_bound(protocol::stem_of(pattern));
       next != buckets_.end() && protocol::matches(pattern, next->first);) {
    if (Bucket& bucket = next++->second; bucket.tube == nullptr) {
      configure(bucket, patterns.profile_for(bucket.name)->settings);
    }
  }
}

void Rates::configure(Bucket& bucket, const TubeSettings& settings) {
  const std::optional<protocol::Rate>& rate = settings.rate;
  if (!rate) {
    return drop(bucket);
  }
  const Duration interval = interval_of(*rate);
  const long double owed = (bucket.full_at - now_) / (1.0L * bucket.interval);
  bucket.interval = interval;
  bucket.slack = slack_of(settings, interval);
  const long double to_fill =
      std::clamp(owed * interval.count(), 0.0L, 1.0L * (bucket.slack + interval).count());
  bucket.full_at = now_ + Duration(std::llround(to_fill));
  schedule(bucket);
}

Tube* Rates::expire_first() {
  Bucket& bucket = timers_.first();
  Tube* const refilled = bucket.is_empty ? bucket.tube : nullptr;
  bucket.full_at <= now_ ? drop(bucket) : schedule(bucket);
  return refilled;
}

void Rates::schedule(Bucket& bucket) {
  const TimePoint has_token_at = bucket.full_at - bucket.slack;
  bucket.is_empty = has_token_at > now_;
  timers_.set(bucket, bucket.is_empty ? has_token_at : bucket.full_at);
}

void Rates::drop(Bucket& bucket) {
  if (bucket.tube != nullptr) {
    bucket.tube->bucket = nullptr;
  }
  timers_.set(bucket, never);
  buckets_.erase(buckets_.find(bucket.name));
}

}  // namespace haricot::storage
