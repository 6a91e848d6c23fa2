// Tubes, groups, schedules and the suspension are each stored as one record, which the next one of
// that name replaces. A journal needs to know no more of them than this.
#pragma once

#include <string>

#include "storage/change.hpp"

namespace haricot::storage {

struct NamedRecord {
  // No tube's name has a space, and none is empty.
  static constexpr std::string_view of_group = "group ";
  static constexpr std::string_view of_schedule = "schedule ";
  static constexpr std::string_view suspension{};

  /// Nothing for any other change.
  static std::optional<NamedRecord> of(const Change& change) {
    using Found = std::optional<NamedRecord>;
    const Overloaded find{
        [](const TubeChanged& tube) { return Found({"", tube.name, tube.plain()}); },
        [](const GroupChanged& group) { return Found({of_group, group.name, group.done == 0}); },
        [](const ScheduleChanged& it) { return Found({of_schedule, it.name, it.timing.empty()}); },
        [](const SuspensionChanged& it) {
          return Found({"", suspension, !it.suspension.active()});
        },
        [](const auto& /*other*/) { return Found(); },
    };
    return visit_inline(find, change);
  }

  /// See `Queue::stored`.
  std::string full_name() const { return std::string(kind).append(name); }

  std::string_view kind;
  std::string_view name;
  /// It leaves nothing to store.
  bool is_empty;
};

}  // namespace haricot::storage
