// The log as runs of entries, and what was last stored whole in each. Every node keeps this up, so
// that it can trim the log as soon as it leads. Nothing of it is stored.
#pragma once

#include <deque>
#include <map>

#include "server/cluster/log/format.hpp"
#include "storage/kept_keys.hpp"

namespace haricot::server::cluster {

/// What a job counts toward `--cluster-max-bytes`, beside its body, tube name, key, error text and
/// attempts.
inline constexpr std::uint64_t job_overhead = 128;

struct Segment {
  storage::Location number{};
  /// It begins with a group.
  Sequence first = 0;
  std::uint64_t bytes = 0;
  /// Live or finished, or only their keys. Some of these have since gone, or been stored again.
  std::vector<storage::JobId> jobs;
  /// See `NamedRecord`.
  std::vector<std::string> names;
};

class Segments {
 public:
  /// A segment ends with the group that takes it to `segment_size`.
  Segments(Sequence floor, std::uint64_t segment_size);

  /// How much a change adds to `live_bytes`. `job` and `key` are as they are before that.
  std::int64_t growth(const storage::Change& change, const storage::Job* job,
                      const storage::KeptKey* key) const;
  /// For each change of the present group. Gives the new location of what it stores, if any.
  std::optional<storage::Location> add(const storage::Change& change, const storage::Job* job,
                                       const storage::KeptKey* key);
  void count_entries(std::uint64_t count, std::uint64_t bytes);
  void end_group(Sequence last);

  /// Forgets the segments below the floor.
  void trim_to(Sequence floor);

  /// The oldest comes first, and the last is being written.
  const std::deque<Segment>& all() const { return segments_; }
  bool holds_named(const Segment& segment, std::string_view name) const;

  /// About what all that is live would take if it were stored afresh.
  std::uint64_t live_bytes() const { return live_bytes_; }
  /// About what the log takes in etcd.
  std::uint64_t log_bytes() const { return log_bytes_; }

 private:
  std::uint64_t segment_size_;
  std::deque<Segment> segments_;
  struct Named {
    storage::Location location;
    std::int64_t weight;
  };
  std::map<std::string, Named, std::less<>> named_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t log_bytes_ = 0;
};

}  // namespace haricot::server::cluster
