// How often a job may be tried, and how long it waits between attempts.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "storage/time.hpp"

namespace haricot::storage {

struct Backoff {
  enum class Kind : std::uint8_t { none, linear, steps, exponential };

  Kind kind = Kind::none;
  /// The unit for `linear`, the list for `steps`, the base and the cap for `exponential`.
  std::vector<Millis> waits;

  /// The wait after a job's nth attempt, counting from 1. At most `longest_wait`.
  Millis after(std::uint32_t attempt) const;

  bool operator==(const Backoff&) const = default;
};

struct RetryRule {
  /// 0 is no limit.
  std::optional<std::uint32_t> max_attempts;
  std::optional<Backoff> backoff;
  /// In percent.
  std::optional<std::uint32_t> jitter;

  bool empty() const { return !max_attempts && !backoff && !jitter; }
  bool operator==(const RetryRule&) const = default;
};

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
