#include "storage/retry_rule.hpp"

#include <algorithm>

namespace haricot::storage {
namespace {

Millis multiply(Millis wait, std::int64_t factor, Millis cap) {
  return wait.count() > cap.count() / factor ? cap : wait * factor;
}

}  // namespace

Millis Backoff::after(std::uint32_t attempt) const {
  attempt = std::max(attempt, 1U);
  switch (kind) {
    case Kind::linear:
      return multiply(waits.front(), attempt, longest_wait);
    case Kind::steps:
      return waits[std::min<std::size_t>(attempt, waits.size()) - 1];
    case Kind::exponential:
      return multiply(waits.front(), std::int64_t{1} << std::min(attempt - 1, 62U), waits.back());
    case Kind::none:
      break;
  }
  return Millis(0);
}

RuleInEffect::RuleInEffect(std::initializer_list<const RetryRule*> rules) {
  for (const RetryRule* rule : rules) {
    if (rule == nullptr) {
      continue;
    }
    if (!max_attempts_) {
      max_attempts_ = rule->max_attempts;
    }
    if (!jitter_) {
      jitter_ = rule->jitter;
    }
    if (backoff_ == nullptr && rule->backoff) {
      backoff_ = &*rule->backoff;
    }
  }
}

Millis RuleInEffect::wait_after(std::uint32_t attempt, std::minstd_rand& random) const {
  const Millis wait = backoff_ != nullptr ? backoff_->after(attempt) : Millis(0);
  const std::int64_t spread = wait.count() * jitter_.value_or(0) / 100;
  if (spread == 0) {
    return wait;
  }
  const Millis shift(std::uniform_int_distribution(-spread, spread)(random));
  return std::min(wait + shift, longest_wait);
}

}  // namespace haricot::storage
