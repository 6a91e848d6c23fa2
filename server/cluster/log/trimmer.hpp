// Keeps the log near the size of what is live, as the binlog's compaction does. It stores again
// what is live in the oldest segment, and the finished jobs there if they fit, and then lets the
// floor pass that segment.
#pragma once

#include "server/cluster/log/journal.hpp"

namespace haricot::server::cluster {

class Trimmer {
 public:
  /// The log may exceed what is live by half, or by `slack` if that is more.
  Trimmer(Replica& replica, Journal& journal, std::uint64_t slack)
      : replica_(replica), journal_(journal), slack_(slack) {}

  bool has_work() const;
  /// Adds copies to the group that will begin at `first`.
  void copy(Sequence first);

  /// Drops the segments that may go, and gives the floor for that group's head. All relays have
  /// confirmed their answers up to `confirmed`, and all followers have read up to `read`.
  Sequence raise_floor(Sequence confirmed, Sequence read);

 private:
  /// False if the segment has nothing more.
  bool copy_next(const Segment& segment);
  void store(const storage::Change& change, storage::Job* job);

  Replica& replica_;
  Journal& journal_;
  std::uint64_t slack_;

  /// For each of the oldest segments that has been emptied: the group with its last copies.
  std::deque<Sequence> emptied_in_;
  std::uint64_t emptied_bytes_ = 0;
  /// Within the next segment's tubes, and then its jobs.
  std::size_t position_ = 0;
};

}  // namespace haricot::server::cluster
