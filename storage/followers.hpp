// Lets others hear of a live queue's changes beside its journal, for a backup or a handover.
#pragma once

#include <utility>

#include "storage/journal.hpp"
#include "storage/watch.hpp"

namespace haricot::storage {

/// It follows until it is destroyed, its hook is unlinked, or the queue goes.
class Follower {
 public:
  /// The journal has the change, and the queue is in the middle of making it.
  virtual void follow(const Journal::Entry& entry) noexcept = 0;

  ListHook hook;

 protected:
  ~Follower() = default;
};

/// It stands between a queue and its journal, but only while anyone follows. So a queue that nobody
/// follows pays nothing.
class Followers final : public Journal {
 public:
  /// `slot` is the queue's pointer to its journal.
  explicit Followers(Journal*& slot) : slot_(slot) {}

  void add(Follower& follower) {
    journal_ = slot_ != this ? std::exchange(slot_, this) : journal_;
    followers_.push_back(follower);
  }

  void set_journal(Journal& journal) { (slot_ == this ? journal_ : slot_) = &journal; }

  void tell(const Entry& entry) {
    for (auto next = followers_.begin(); next != followers_.end();) {
      (next++)->follow(entry);
    }
  }

  bool has_room(Step step) const override { return journal_->has_room(step); }
  Admission admit(const Entry& entry) override { return journal_->admit(entry); }
  bool can_spare_room(std::span<const Entry> batch) const override {
    return journal_->can_spare_room(batch);
  }
  bool is_making_room(const Job* job, std::uint64_t size) override {
    return journal_->is_making_room(job, size);
  }
  bool keeps_body_apart(const Job& job) const override { return journal_->keeps_body_apart(job); }

  void append(Batch batch) override {
    journal_->append(batch);
    for (const Entry& entry : batch) {
      tell(entry);
    }
    slot_ = followers_.empty() ? journal_ : this;
  }

 private:
  Journal*& slot_;
  Journal* journal_ = nullptr;
  List<Follower, &Follower::hook> followers_;
};

}  // namespace haricot::storage
