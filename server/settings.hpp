// Translates between the protocol's options and the queue's rules and settings.
#pragma once

#include <string>

#include "protocol/options.hpp"
#include "storage/tube_image.hpp"

namespace haricot::server {

storage::RetryRule rule_of(const protocol::Options& options);

/// `settings` with those replaced that `options` names.
storage::TubeSettings overlay(storage::TubeSettings settings, const protocol::Options& options);

std::string format_backoff(const storage::Backoff& backoff);

/// As the options that would set it.
std::string format_rule(const storage::RetryRule& rule);

}  // namespace haricot::server
