// What must be true for a handover to begin. Each check throws `Failure`.
#pragma once

#include "server/config/options.hpp"
#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {

/// For the old process: it is not process 1, and memory would hold another of its size.
void check_process();

/// The settings that a handover cannot change, by key. Later releases compare these texts with
/// their own, so their form is part of the format.
std::vector<NamedText> fixed_settings(const Options& options);

/// For the new process.
void check_offer(const Offer& offer, const Options& options);

}  // namespace haricot::server::handover
