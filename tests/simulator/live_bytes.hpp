// The log keeps a running sum of what is live, on which its budget and its compaction rest.
#pragma once

#include "binlog/write/live_index.hpp"

namespace haricot::test {

/// Throws `Violation` unless that sum is what the queue's contents add up to.
void check_live_bytes(const binlog::LiveIndex& index, const storage::Queue& queue);

}  // namespace haricot::test
