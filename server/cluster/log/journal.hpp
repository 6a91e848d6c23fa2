// Where a leader's queue sends its changes. It gathers them, with the notes, into the next group.
// To the engine it looks like memory, since the leader itself holds answers back until a commit.
#pragma once

#include "binlog/format/encoder.hpp"
#include "server/cluster/log/replica.hpp"
#include "server/engine/durability.hpp"

namespace haricot::server::cluster {

class Journal final : public MemoryDurability {
 public:
  Journal(Replica& replica, std::uint64_t max_bytes) : replica_(replica), max_bytes_(max_bytes) {}

  /// `--cluster-max-bytes`, for the commands that follow.
  void set_max_bytes(std::uint64_t bytes) { max_bytes_ = bytes; }

  bool has_room(storage::Step /*step*/) const override {
    return changes_.size() < max_gathered && answer_bytes_ < max_answer_bytes;
  }
  storage::Admission admit(const Entry& entry) override;
  bool can_spare_room(std::span<const Entry> batch) const override;

  /// About how much of the log the history may take: what the live jobs leave of the limit.
  std::uint64_t room_for_history() const {
    return max_bytes_ - std::min(max_bytes_, replica_.segments.live_bytes());
  }

  /// If memory runs out here, the process ends, and another node takes over.
  void append(Batch batch) noexcept override;
  bool is_too_full_for(std::uint64_t body_size) const override;
  Refusal lack_of_room() const override { return Refusal::cluster_max_bytes; }

  /// For an answer that waits for the next group. It may go into that group as a note.
  void count_answer(std::size_t bytes) { answer_bytes_ += bytes; }

  /// Of the changes since the last cut.
  std::size_t gathered() const { return changes_.size(); }
  /// What the notes took in the last group.
  std::size_t last_notes_size() const { return last_notes_size_; }
  bool empty() const { return changes_.empty() && !replica_.notes.has_unlogged(); }
  /// Gives the group, whose entries will follow the one at `last`.
  std::string cut(Sequence last);

 private:
  /// Past either, commands wait for the commit that is under way.
  static constexpr std::size_t max_gathered = 512 * 1024;
  static constexpr std::size_t max_answer_bytes = 2 << 20;

  Replica& replica_;
  std::uint64_t max_bytes_;
  binlog::Encoder encoder_;
  std::string changes_;
  std::size_t answer_bytes_ = 0;
  std::size_t last_notes_size_ = 0;
};

}  // namespace haricot::server::cluster
