// The counters of `stats` and of the metrics, on their way to a new process. They go by name, so
// that a release may add or drop one.
#pragma once

#include "server/binlog/durability.hpp"
#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {

/// `binlog` is null without one.
Counters counters_of(const Context& context, BinlogDurability* binlog);

/// It also counts this handover. The sessions must have resumed.
void inherit_counters(const Ending& ending, Context& context, BinlogDurability* binlog);

}  // namespace haricot::server::handover
