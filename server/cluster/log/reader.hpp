// Follows the log into a replica. It reads pages until it has caught up, and then watches. It
// trusts no watch: after a gap, an error or a silence it reads again.
#pragma once

#include <functional>

#include "server/cluster/etcd/request.hpp"
#include "server/cluster/log/replica.hpp"

namespace haricot::server::cluster {

/// A head as it is stored, and as a value.
struct StoredHead : Head {
  std::string bytes;
};

class Reader {
 public:
  /// Gives an empty replica that begins at this floor. The reader is done with any earlier one.
  using Begin = std::function<Replica&(Sequence floor)>;

  /// `known` is the last head that this node has seen. etcd must have nothing earlier.
  Reader(etcd::Client& etcd, const Keys& keys, std::optional<StoredHead> known, Begin begin);

  /// Throws `Unusable`.
  void run(TimePoint now);
  TimePoint next_deadline() const;
  /// For when the head is known to be out of date.
  void read_again();

  /// Empty until one has been seen.
  const std::optional<StoredHead>& head() const { return head_; }
  /// Whether the replica has all that the head names. With no head: that there is no cluster yet.
  bool is_current() const { return is_current_; }

  TimePoint head_seen_at() const { return head_seen_at_; }
  /// The head's time, and as much as has passed since. Nodes' wall clocks are compared only if this
  /// node cannot know the head's age, as after a start.
  TimePoint queue_time(TimePoint now, storage::WallClock clock) const;
  /// For how long etcd has been answering promptly, and always with this head. A leader that is
  /// well would have committed in that time.
  Duration proven_silence() const { return proven_until_ - proven_from_; }

 private:
  void read_page(TimePoint now);
  void take_page(const etcd::TxnResponse& page, TimePoint now);
  void take_entries(std::span<const etcd::KeyValue> entries);
  void watch();
  /// False if the watch is of no more use.
  bool take_events(TimePoint now);
  /// False, and nothing changes, unless it is later than the head that it had.
  bool take_head(std::string_view bytes, TimePoint now);
  void apply_backlog();
  Sequence received() const { return replica_->applied() + backlog_.size(); }

  etcd::Client& etcd_;
  const Keys& keys_;
  Begin begin_;
  Replica* replica_ = nullptr;

  std::optional<StoredHead> head_;
  bool is_current_ = false;
  bool has_read_ = false;
  bool head_was_new_ = false;
  TimePoint heard_at_;
  TimePoint head_seen_at_;
  TimePoint proven_from_;
  TimePoint proven_until_;

  /// At most one of these two is open.
  std::optional<etcd::Request> page_;
  std::unique_ptr<etcd::Call> watch_;
  TimePoint read_due_ = TimePoint::min();
  /// Of the last page.
  etcd::Revision revision_ = 0;
  std::uint64_t page_entries_ = 16;
  std::size_t page_bytes_ = 0;

  /// Entries that have come, and are not yet applied.
  std::deque<std::string> backlog_;
  std::size_t backlog_bytes_ = 0;
};

}  // namespace haricot::server::cluster
