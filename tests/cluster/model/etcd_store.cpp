#include "tests/cluster/model/etcd_store.hpp"

#include <algorithm>

namespace haricot::test {
namespace {

constexpr std::size_t max_request_bytes = 1536 * 1024;
constexpr std::size_t max_operations = 128;
/// As the end of a range, it means that there is none.
constexpr std::string_view no_end{"\0", 1};

void check_branch(const std::vector<etcd::Operation>& branch) {
  if (branch.size() > max_operations) {
    throw EtcdError("etcdserver: too many operations in txn request");
  }
  for (const etcd::Operation& one : branch) {
    const auto clashes = [&](const etcd::Operation& other) {
      return (other.put && &other != &one && other.put->key == one.put->key) ||
             (other.erase && is_in_range(one.put->key, other.erase->key, other.erase->end));
    };
    if (one.put && std::ranges::any_of(branch, clashes)) {
      throw EtcdError("etcdserver: duplicate key given in txn request");
    }
  }
}

std::uint64_t bytes_put(const std::vector<etcd::Operation>& branch) {
  std::uint64_t bytes = 0;
  for (const etcd::Operation& operation : branch) {
    bytes += operation.put ? operation.put->key.size() + operation.put->value.size() : 0;
  }
  return bytes;
}

}  // namespace

bool is_in_range(std::string_view key, std::string_view first, std::string_view end) {
  return end.empty() ? key == first : key >= first && (end == no_end || key < end);
}

bool may_write(const etcd::TxnRequest& request) {
  const auto writes = [](const etcd::Operation& operation) { return !operation.read; };
  return std::ranges::any_of(request.success, writes) ||
         std::ranges::any_of(request.failure, writes);
}

std::string EtcdStore::transact(std::string_view request) {
  const auto txn = server::codec::decode<etcd::TxnRequest>(request).value();
  if (request.size() > max_request_bytes) {
    throw EtcdError("etcdserver: request is too large");
  }
  check_branch(txn.success);
  check_branch(txn.failure);
  check_space(txn);

  etcd::TxnResponse response;
  response.succeeded = std::ranges::all_of(txn.compare, [&](auto& each) { return holds(each); });
  Change change;
  std::deque<Pairs> found;
  for (const etcd::Operation& operation : response.succeeded ? txn.success : txn.failure) {
    etcd::RangeResponse& result = response.responses.emplace_back().read;
    if (operation.put) {
      write(*operation.put, change);
    } else if (operation.erase) {
      remove(*operation.erase, change);
    } else {
      for (const auto& [key, value] : found.emplace_back(read(operation.read.value()))) {
        result.found.push_back({key, value});
      }
    }
  }
  commit(std::move(change));
  response.header.revision = revision_;
  return server::codec::encode(response);
}

// etcd counts the costlier branch, whichever is taken.
void EtcdStore::check_space(const etcd::TxnRequest& request) {
  const std::uint64_t cost = std::max(bytes_put(request.success), bytes_put(request.failure));
  if (cost > 0 && (out_of_space || database_bytes() + cost > quota)) {
    out_of_space = true;
    throw EtcdError("etcdserver: mvcc: database space exceeded");
  }
}

void EtcdStore::compact(etcd::Revision revision) {
  if (revision <= compacted_) {
    throw EtcdError("etcdserver: mvcc: required revision has been compacted");
  }
  if (revision > revision_) {
    throw EtcdError("etcdserver: mvcc: required revision is a future revision");
  }
  compacted_ = revision;
  for (; !history_.empty() && history_.front().revision < revision; history_.pop_front()) {
    dead_bytes_ -= history_.front().dead_bytes;
  }
}

std::optional<std::string> EtcdStore::get(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second.bytes);
}

std::vector<std::string> EtcdStore::keys(std::string_view prefix) const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(prefix)) {
      keys.push_back(key);
    }
  }
  return keys;
}

void EtcdStore::put(std::string_view key, std::string_view value) {
  Change change;
  write({key, value}, change);
  commit(std::move(change));
}

void EtcdStore::erase(std::string_view key) {
  Change change;
  remove({.key = key}, change);
  commit(std::move(change));
}

const EtcdStore::Change& EtcdStore::change(etcd::Revision revision) const {
  return history_.at(static_cast<std::size_t>(revision - history_.front().revision));
}

auto EtcdStore::find(std::string_view key, std::string_view end) const
    -> std::pair<Values::const_iterator, Values::const_iterator> {
  if (end.empty()) {
    return values_.equal_range(key);
  }
  return {values_.lower_bound(key),
          end == no_end ? values_.end() : values_.lower_bound(std::max(key, end))};
}

bool EtcdStore::holds(const etcd::Compare& compare) const {
  const bool by_value = compare.target == etcd::Compare::Target::value;
  const auto [first, last] = find(compare.key, compare.end);
  if (first == last) {
    return !by_value && compare.version.value_or(0) == 0;
  }
  return std::all_of(first, last, [&](const auto& pair) {
    return by_value ? pair.second.bytes == compare.value.value_or("")
                    : pair.second.version == compare.version.value_or(0);
  });
}

EtcdStore::Pairs EtcdStore::read(const etcd::Range& range) const {
  Pairs pairs;
  for (auto [at, last] = find(range.key, range.end);
       at != last && (range.limit == 0 || std::ssize(pairs) < range.limit); ++at) {
    pairs.emplace_back(at->first, at->second.bytes);
  }
  return pairs;
}

void EtcdStore::write(const etcd::Put& put, Change& change) {
  Value& value = values_[std::string(put.key)];
  const std::uint64_t replaced = value.version > 0 ? put.key.size() + value.bytes.size() : 0;
  change.dead_bytes += replaced;
  live_bytes_ += put.key.size() + put.value.size() - replaced;
  value = {std::string(put.value), value.version + 1};
  change.puts.emplace_back(put.key, put.value);
}

void EtcdStore::remove(const etcd::Range& range, Change& change) {
  for (auto [at, last] = find(range.key, range.end); at != last; at = values_.erase(at)) {
    const std::uint64_t size = at->first.size() + at->second.bytes.size();
    change.dead_bytes += size;
    live_bytes_ -= size;
  }
}

void EtcdStore::commit(Change change) {
  if (!change.puts.empty() || change.dead_bytes > 0) {
    change.revision = ++revision_;
    dead_bytes_ += change.dead_bytes;
    history_.push_back(std::move(change));
    on_change();
  }
}

}  // namespace haricot::test
