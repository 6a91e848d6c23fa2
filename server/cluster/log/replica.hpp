// All that a node makes of the log: a copy of the queue, the notes, and the segments. A leader goes
// on from its replica, which is then ahead of the log and can never follow it again.
#pragma once

#include "binlog/format/decoder.hpp"
#include "server/cluster/log/notes.hpp"
#include "server/cluster/log/segments.hpp"

namespace haricot::server::cluster {

class Replica {
 public:
  /// Its first entry is the one at `floor`. `seed` is the queue's.
  Replica(const Keys& keys, Sequence floor, std::uint64_t segment_size, std::uint32_t seed);

  /// Takes the next entry. Throws `Unusable`.
  void apply(std::string_view entry);
  /// For a head whose last entry is the last that it has taken. Throws `Unusable`.
  void apply(const Head& head);
  Sequence applied() const { return applied_; }

  /// For one that is done with: frees some jobs, since freeing a million at once would stall the
  /// node's clients. True when none is left.
  bool free_jobs(std::size_t jobs);

  storage::Queue queue;
  Notes notes;
  Segments segments;

 private:
  void apply_group(std::string_view bytes);

  const Keys& keys_;
  Sequence applied_;
  /// Unset until an entry has been applied.
  std::optional<LeaderId> last_writer_;
  Sequence group_first_ = 0;
  /// Of a group of several entries.
  std::string pieces_;
  binlog::Decoder decoder_;
};

}  // namespace haricot::server::cluster
