// A scan that changes nothing, and what it has found: a page of jobs, or their counts by group.
#pragma once

#include <unordered_map>

#include "storage/scan.hpp"

namespace haricot::storage {

class Search {
 public:
  /// Jobs that would begin a further group count only toward the total.
  static constexpr std::size_t max_groups = 10'000;
  /// In bytes, of `Hit::preview`.
  static constexpr std::size_t preview_size = 204;

  /// With what it shows of the body, which may have left the memory by the end.
  struct Hit {
    JobId id{};
    /// Nothing for a finished job.
    std::optional<JobState> state;
    std::string label;
    std::string preview;
    /// Of its error. It is made here so that it counts as work.
    std::string headline;

    /// Nothing if the job has since left its state.
    std::optional<Candidate> find_in(Queue& queue) const;
  };

  struct Group {
    std::string key;
    std::uint64_t count = 0;
    std::uint64_t finished = 0;
    TimePoint first = never;
    TimePoint last = TimePoint::min();
    /// Of the last job.
    JobId id{};
    std::string tube;
    std::string error;
  };

  /// It finds up to `limit` jobs.
  Search(Scan scan, std::size_t limit);
  /// It counts all, and lists up to `limit` groups. See `protocol::Options::group_by`.
  Search(Scan scan, std::size_t limit, std::string group_by);

  /// Gives `at_end` once it has its answer.
  Scan::Progress run(Queue& queue, std::size_t work);

  bool counts() const { return group_by_.has_value(); }
  const std::vector<Hit>& hits() const { return hits_; }
  /// For the next page. Empty after the last.
  const std::string& next() const { return next_; }

  std::uint64_t count() const { return count_; }
  std::uint64_t finished() const { return finished_; }
  /// The largest first.
  const std::vector<Group>& groups() const { return groups_; }
  std::uint64_t ungrouped() const;
  std::uint64_t too_large() const { return scan_.too_large() + too_large_; }

 private:
  Scan::Visited collect(const Candidate& candidate, std::size_t& work);
  Scan::Visited tally(const Candidate& candidate, std::size_t& work);
  std::string key_of(const Candidate& candidate, std::size_t& work);
  void rank_groups();

  Scan scan_;
  std::size_t limit_;
  std::vector<Hit> hits_;
  std::string next_;

  /// It is empty if there is only the total to count.
  std::optional<std::string> group_by_;
  std::optional<text::JsonField> field_;
  std::uint64_t count_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t too_large_ = 0;
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> group_index_;
};

}  // namespace haricot::storage
