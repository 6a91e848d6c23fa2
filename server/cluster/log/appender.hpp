// Writes to the log. Each transaction takes effect only if the head is still the one that this node
// last wrote or applied. So only a node that has caught up can take the lead, taking it fences the
// old leader, and a transaction that is sent twice counts once. No clock is trusted for any of it.
#pragma once

#include "server/cluster/log/reader.hpp"

namespace haricot::server::cluster {

class Appender {
 public:
  enum class Outcome : std::uint8_t {
    pending,
    committed,
    /// The head is another's. Only the log can tell whether the group took effect before that.
    overtaken,
  };

  /// Without a head, its first commit founds the cluster.
  Appender(etcd::Client& etcd, const Keys& keys, std::optional<StoredHead> head);

  static std::uint64_t entries_for(std::string_view group) {
    return (group.size() + max_entry_size - 1) / max_entry_size;
  }

  /// Begins to commit a group, which may be empty, and with its last entry `head`. The appender
  /// fills in `sequence` and `last_writer`. None may be pending.
  void begin(Head head, std::string group, TimePoint now);
  bool is_pending() const { return request_.has_value(); }
  /// Only while one is pending.
  Outcome poll(TimePoint now);
  TimePoint next_deadline() const { return request_ ? request_->next_deadline() : storage::never; }

  /// The last that is known to have committed, and when that became known.
  const std::optional<StoredHead>& head() const { return head_; }
  TimePoint committed_at() const { return committed_at_; }

 private:
  void send(TimePoint now);
  etcd::Compare guard() const;
  void compact_history(etcd::Revision revision, TimePoint now);

  etcd::Client& etcd_;
  const Keys& keys_;
  std::optional<StoredHead> head_;
  TimePoint committed_at_;

  Head final_head_;
  std::string group_;
  /// Of the group's bytes.
  std::size_t sent_ = 0;
  StoredHead sent_head_;
  std::optional<etcd::Request> request_;

  /// The revision to compact etcd's history to next, and how much has been written since.
  etcd::Revision compaction_point_ = 0;
  std::uint64_t history_bytes_ = 0;
  std::unique_ptr<etcd::Call> compaction_;
  Throttle compaction_errors_;
};

}  // namespace haricot::server::cluster
