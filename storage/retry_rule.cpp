#include "storage/retry_rule.hpp"

namespace haricot::storage {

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
  return protocol::with_jitter(wait, jitter_.value_or(0), random);
}

}  // namespace haricot::storage
