// Where a leader's queue sends its changes. It gathers them, with the notes, into the next group.
// To the engine it looks like memory, since the leader itself holds answers back until a commit.
#pragma once

#include "binlog/format/encoder.hpp"
#include "server/cluster/log/replica.hpp"
#include "server/engine/durability.hpp"

namespace haricot::server::cluster {

class Journal final : public MemoryDurability {
 public:
  explicit Journal(Replica& replica) : replica_(replica) {}

  /// `--cluster-max-bytes`, for the commands that follow.
  void set_max_bytes(std::uint64_t bytes) { max_bytes_ = bytes; }

  bool has_room(storage::Step /*step*/) const override { return changes_.size() < max_gathered; }
  storage::Admission admit(const Entry& entry) override;
  /// If memory runs out here, the process ends, and another node takes over.
  void append(Batch batch) noexcept override;
  bool is_too_full_for(std::uint64_t body_size) const override;

  /// Of the changes since the last cut.
  std::size_t gathered() const { return changes_.size(); }
  bool empty() const { return changes_.empty() && !replica_.notes.has_unlogged(); }
  /// Gives the group, whose entries will follow the one at `last`.
  std::string cut(Sequence last);

 private:
  /// Past this, commands wait for the commit that is under way.
  static constexpr std::size_t max_gathered = 512 * 1024;

  Replica& replica_;
  std::uint64_t max_bytes_ = 0;
  binlog::Encoder encoder_;
  std::string changes_;
};

}  // namespace haricot::server::cluster
