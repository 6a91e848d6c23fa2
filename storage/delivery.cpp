#include "storage/delivery.hpp"

#include "storage/tube.hpp"

namespace haricot::storage {

Job* next_delivery(const Tube& tube) {
  const bool may_give =
      !tube.ready.empty() && !tube.pause.active() &&
      tube.census.in(JobState::reserved) < tube.settings.max_reserved.value_or(UINT32_MAX);
  return may_give ? &tube.ready.top() : nullptr;
}

}  // namespace haricot::storage
