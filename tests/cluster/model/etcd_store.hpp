// What etcd's members agree on: keys, revisions, history and the quota, with etcd 3.4's limits and
// error texts. A copy of it is a backup.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <stdexcept>

#include "server/cluster/etcd/messages.hpp"

namespace haricot::test {

namespace etcd = server::etcd;

/// A request that etcd answers with an error.
class EtcdError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class EtcdStore {
 public:
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  /// What one revision did.
  struct Change {
    etcd::Revision revision = 0;
    Pairs puts;
    /// Of the values that it replaced or deleted. A compaction frees them.
    std::uint64_t dead_bytes = 0;
  };

  /// Takes and gives encoded messages. Throws `EtcdError`.
  std::string transact(std::string_view request);
  void compact(etcd::Revision revision);

  // For tests. Each change is a revision, and watches see it.
  std::optional<std::string> get(std::string_view key) const;
  std::vector<std::string> keys(std::string_view prefix = "") const;
  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);

  etcd::Revision revision() const { return revision_; }
  /// A watch cannot start before this.
  etcd::Revision compacted() const { return compacted_; }
  /// For a revision from `compacted` to `revision`, and above 1.
  const Change& change(etcd::Revision revision) const;

  /// Of the present keys and values, and that with the history.
  std::uint64_t live_bytes() const { return live_bytes_; }
  std::uint64_t database_bytes() const { return live_bytes_ + dead_bytes_; }

  std::uint64_t quota = std::uint64_t{2} << 30;
  /// etcd's NOSPACE alarm. It stays until an operator disarms it.
  bool out_of_space = false;
  /// Is called after each new revision.
  std::function<void()> on_change = [] {};

 private:
  struct Value {
    std::string bytes;
    std::int64_t version = 0;
  };
  using Values = std::map<std::string, Value, std::less<>>;

  std::pair<Values::const_iterator, Values::const_iterator> find(std::string_view key,
                                                                 std::string_view end) const;
  bool holds(const etcd::Compare& compare) const;
  void check_space(const etcd::TxnRequest& request);
  Pairs read(const etcd::Range& range) const;
  void write(const etcd::Put& put, Change& change);
  void remove(const etcd::Range& range, Change& change);
  void commit(Change change);

  Values values_;
  std::deque<Change> history_;
  etcd::Revision revision_ = 1;
  etcd::Revision compacted_ = 0;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t dead_bytes_ = 0;
};

bool is_in_range(std::string_view key, std::string_view first, std::string_view end);
/// Whether either branch puts or deletes.
bool may_write(const etcd::TxnRequest& request);

}  // namespace haricot::test
