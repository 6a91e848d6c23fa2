// How often a job may be tried, and how long it waits between attempts.
#pragma once

#include "protocol/tube_settings.hpp"
#include "storage/time.hpp"

namespace haricot::storage {

using protocol::Backoff;
using protocol::RetryRule;

/// Several rules, merged part by part. It points into them.
class RuleInEffect {
 public:
  /// The strongest rule comes first. Null stands for none.
  RuleInEffect(std::initializer_list<const RetryRule*> rules);

  /// Whether anything sets a limit or a backoff.
  bool governs() const { return max_attempts_ || backoff_ != nullptr; }
  std::uint32_t max_attempts() const { return max_attempts_.value_or(0); }
  bool is_last(std::uint32_t attempt) const {
    return max_attempts() != 0 && attempt >= max_attempts();
  }
  Millis wait_after(std::uint32_t attempt, std::minstd_rand& random) const;

 private:
  std::optional<std::uint32_t> max_attempts_;
  std::optional<std::uint32_t> jitter_;
  const Backoff* backoff_ = nullptr;
};

}  // namespace haricot::storage
