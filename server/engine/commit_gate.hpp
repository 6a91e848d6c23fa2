// Holds replies back until the log has reached what they depend on. One write, or one sync, then
// frees every connection that waited for it.
#pragma once

#include "binlog/write/log.hpp"

namespace haricot::server {

/// What must be true of the records so far before a reply may leave.
enum class Dependence : std::uint8_t {
  none,
  written,
  /// As safe as the mode promises: written or, under `-f 0`, synced.
  committed,
};

class CommitGate {
 public:
  struct Waiter {
    bool held() const { return gate_hook.is_linked(); }

    binlog::Position sync_awaited;
    storage::ListHook gate_hook;
  };

  /// Without a log nothing is ever held.
  explicit CommitGate(const binlog::Log* log) : log_(log) {}

  /// Holds the waiter if it must wait. One that is held already stays held.
  void check(Waiter& waiter, Dependence dependence) {
    if (log_ == nullptr || dependence == Dependence::none) {
      return;
    }
    if (dependence == Dependence::committed && log_->settings().always_sync() &&
        log_->synced() < log_->commit_point()) {
      waiter.gate_hook.unlink();
      waiter.sync_awaited = log_->commit_point();
      awaiting_sync_.push_back(waiter);
    } else if (!waiter.held() && log_->written() < log_->end()) {
      awaiting_write_.push_back(waiter);
    }
  }

  /// A first delivery depends only on the job's put, which has mostly been synced long ago.
  Dependence of_delivery(const storage::Job& job) const {
    const bool first = job.counters() == storage::Counters{.reserves = 1, .attempts = 1};
    return first && log_ != nullptr && job.id() <= log_->highest_synced_id()
               ? Dependence::written
               : Dependence::committed;
  }

  /// The next waiter that may go, or null.
  Waiter* release_one() {
    if (log_ == nullptr || log_->written() < log_->end()) {
      return nullptr;
    }
    Waiter* waiter = nullptr;
    if (!awaiting_sync_.empty() && awaiting_sync_.front().sync_awaited <= log_->synced()) {
      waiter = &awaiting_sync_.front();
    } else if (!awaiting_write_.empty()) {
      waiter = &awaiting_write_.front();
    }
    if (waiter != nullptr) {
      waiter->gate_hook.unlink();
    }
    return waiter;
  }

  bool any_awaiting_write() const { return !awaiting_write_.empty(); }

 private:
  const binlog::Log* log_;
  storage::List<Waiter, &Waiter::gate_hook> awaiting_write_;
  /// In the order of what they await, since the commit point only advances.
  storage::List<Waiter, &Waiter::gate_hook> awaiting_sync_;
};

}  // namespace haricot::server
