// The searches that are under way. They share a turn's work, so that many together hold other
// clients up no longer than one does.
#pragma once

#include <memory>

#include "protocol/command.hpp"
#include "storage/search.hpp"

namespace haricot::server {

/// For lists of jobs, tubes, groups and connections.
inline constexpr std::uint64_t default_page_size = 100;
inline constexpr std::uint64_t max_page_size = 1000;

/// A client that has closed its sending side may still wait for the answer, or may have left.
inline constexpr storage::Millis search_time_after_input{100};

/// The states that a command's word stands for, in the order to take them.
std::vector<storage::JobState> states_of(protocol::Choice choice);

/// For `find-jobs` or `count-jobs`. Nothing if its cursor is none. Without a mark, it takes the
/// jobs as it finds them.
std::optional<storage::Search> search_for(const protocol::Command& command,
                                          const storage::Queue& queue,
                                          const std::optional<storage::Mark>& mark,
                                          const protocol::TubeSet& within);

class Searches {
 public:
  /// More wait for one of these to end, since each may hold some megabytes of groups.
  static constexpr long max_at_once = 32;

  /// One search. It counts for as long as it runs, however it ends.
  struct Running {
    storage::Search search;
    std::shared_ptr<const void> place{};
    /// Since when its asker has sent no more.
    storage::TimePoint input_ended_at = storage::never;
  };

  /// Does the search's share of this turn.
  storage::Scan::Progress run(Running& running, storage::Queue& queue) const;

 private:
  long under_way() const { return places_.use_count() - 1; }

  std::shared_ptr<const void> places_ = std::make_shared<char>();
};

}  // namespace haricot::server
