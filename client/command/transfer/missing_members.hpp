// The members of groups that a dump lacks, because they are in other tubes, are hidden by an access
// rule, or have lost their bodies. A job that waits for one of them would start too early if it
// were loaded as it is.
#pragma once

#include "client/command/base/context.hpp"
#include "client/command/transfer/dump_order.hpp"

namespace haricot::command {

class MissingMembers {
 public:
  /// Asks the server about the groups that jobs of this share wait for. `dumped` has how many
  /// members of each are in the share, whose tubes are sorted.
  void find(Context& context, const Share& share, const MemberCounts& dumped);

  /// For a job that is left out.
  void add(const Stats& job);

  /// Whether a job with this id that waits for the group waits for a missing member.
  bool has_before(std::string_view group, JobId id) const;

 private:
  /// For each group, the smallest id of its missing members. 0 where that is hidden.
  std::map<std::string, JobId, std::less<>> first_;
};

}  // namespace haricot::command
