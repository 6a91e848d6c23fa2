// The order of a dump's jobs. A loaded job gets a new id, so this order is all that keeps the order
// of deliveries and of kicks, and who waits for whom.
//
// Jobs go by id, or in an ordered tube by place, and then come the buried ones in the order of
// their burial. Groups overrule that: a job waits for the members with smaller ids, so it must come
// after exactly those.
#pragma once

#include <deque>
#include <map>

#include "haricot/values.hpp"

namespace haricot::command {

/// By a group's name.
using MemberCounts = std::map<std::string, std::uint64_t, std::less<>>;

class DumpOrder {
 public:
  /// Takes each job once, and the buried ones in the order of their burial.
  void add(const Stats& job, bool is_in_ordered_tube);

  /// For each group that a job waits for, how many members were added.
  MemberCounts awaited_groups() const;

  std::vector<JobId> ids() &&;

 private:
  struct Group {
    std::uint64_t members = 0;
    JobId last_waiter{};
    /// The highest so far, while `place_grouped_jobs` runs.
    std::uint64_t place_of_members = 0;
    std::uint64_t place_of_waiters = 0;
  };
  /// A member of a group, or a job that waits for one, or both.
  struct GroupedJob {
    JobId id;
    std::uint64_t place;
    Group* member_of;
    Group* waits_for;
    bool is_buried;
  };

  Group* group_named(std::string_view name);
  /// Returns the buried jobs that it has placed, by id.
  std::vector<JobId> place_grouped_jobs();

  std::map<std::string, Group, std::less<>> groups_;
  std::deque<GroupedJob> grouped_;
  /// Places and ids. The server takes both from one sequence, so they can be compared.
  std::deque<std::pair<std::uint64_t, JobId>> placed_;
  std::vector<JobId> buried_;
};

}  // namespace haricot::command
