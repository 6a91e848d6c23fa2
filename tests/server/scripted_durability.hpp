// Storage that keeps nothing, and commits, has room or fails as a test says. At first it commits
// every batch at once.
#pragma once

#include "server/engine/durability.hpp"

namespace haricot::server {

class ScriptedDurability final : public MemoryDurability {
 public:
  using MemoryDurability::MemoryDurability;

  void write_only_at_flush() { buffers_ = true; }
  void hold() { holding_ = true; }
  void commit(Sequence up_to) { progress_.committed = up_to; }
  void fail() { progress_.failed = true; }
  void allow_up_to(storage::Step step) { last_allowed_ = step; }
  /// As behind a sync that hangs: there is room for nothing.
  void stall(bool stalled) { stalled_ = stalled; }
  void admit_as(storage::Admission admission) { admission_ = admission; }

  bool has_room(storage::Step step) const override { return !stalled_ && step <= last_allowed_; }
  storage::Admission admit(const Entry& /*entry*/) override { return admission_; }

  void append(Batch batch) override {
    const storage::Change& change = batch.front().change;
    if (std::holds_alternative<storage::JobTouched>(change)) {
      return;
    }
    ++progress_.appended;
    progress_.written = buffers_ ? progress_.written : progress_.appended;
    if (!std::holds_alternative<storage::JobReserved>(change)) {
      progress_.commit_point = progress_.appended;
    }
    if (std::holds_alternative<storage::JobAdded>(change)) {
      puts_.push_back(progress_.appended);
    }
    progress_.committed = holding_ ? progress_.committed : progress_.appended;
  }

  void flush() override { progress_.written = progress_.appended; }
  Progress progress() const override { return progress_; }
  bool put_is_committed(storage::JobId id) const override {
    return puts_.at(number(id) - 1) <= progress_.committed;
  }

 private:
  Progress progress_;
  /// By id.
  std::vector<Sequence> puts_;
  bool buffers_ = false;
  bool holding_ = false;
  bool stalled_ = false;
  storage::Step last_allowed_ = storage::Step::other;
  storage::Admission admission_ = storage::Admission::granted;
};

}  // namespace haricot::server
