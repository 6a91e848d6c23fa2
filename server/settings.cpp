#include "server/settings.hpp"

namespace haricot::server {
namespace {

using StoredKind = storage::Backoff::Kind;
using SpokenKind = protocol::Backoff::Kind;

constexpr bool agree(StoredKind stored, SpokenKind spoken) {
  return static_cast<int>(stored) == static_cast<int>(spoken);
}
static_assert(agree(StoredKind::none, SpokenKind::none) &&
              agree(StoredKind::linear, SpokenKind::linear) &&
              agree(StoredKind::steps, SpokenKind::steps) &&
              agree(StoredKind::exponential, SpokenKind::exponential));

}  // namespace

storage::RetryRule rule_of(const protocol::Options& options) {
  storage::RetryRule rule{.max_attempts = options.max_attempts, .jitter = options.jitter};
  if (options.backoff) {
    rule.backoff = {static_cast<StoredKind>(options.backoff->kind), options.backoff->waits};
  }
  return rule;
}

storage::TubeSettings overlay(storage::TubeSettings settings, const protocol::Options& options) {
  namespace option = protocol::option;
  const auto take = [&](protocol::OptionSet bit, auto& setting, const auto& value) {
    if ((options.named & bit) != 0) {
      setting = value;
    }
  };
  const storage::RetryRule rule = rule_of(options);
  take(option::max_attempts, settings.rule.max_attempts, rule.max_attempts);
  take(option::backoff, settings.rule.backoff, rule.backoff);
  take(option::jitter, settings.rule.jitter, rule.jitter);
  take(option::max_jobs, settings.max_jobs, options.max_jobs);
  take(option::max_reserved, settings.max_reserved, options.max_reserved);
  return settings;
}

std::string format_backoff(const storage::Backoff& backoff) {
  return protocol::format_backoff({static_cast<SpokenKind>(backoff.kind), backoff.waits});
}

std::string format_rule(const storage::RetryRule& rule) {
  std::string text;
  if (rule.max_attempts) {
    text += " max-attempts=" + std::to_string(*rule.max_attempts);
  }
  if (rule.backoff) {
    text += " backoff=" + format_backoff(*rule.backoff);
  }
  if (rule.jitter) {
    text += " jitter=" + std::to_string(*rule.jitter);
  }
  return text.erase(0, 1);
}

}  // namespace haricot::server
