// What the replies to requests about keys, groups and schedules acknowledge.
#pragma once

#include "tests/simulator/stage.hpp"

namespace haricot::test {

/// `queue` is as it is when the request is made.
Reaction reaction_to(const SequenceRequest& request, const storage::Queue& queue, Stage& stage);

}  // namespace haricot::test
