#include "tests/cluster/simulator/log_witness.hpp"

#include "server/cluster/log/segments.hpp"
#include "storage/snapshot.hpp"

namespace haricot::test {

LogWitness::LogWitness(SimulatedCluster& cluster, SequenceCoverage& seen)
    : cluster_(cluster),
      seen_(seen),
      keys_(cluster.node(0).settings.cluster),
      on_change_(cluster.etcd.store.on_change) {
  cluster.etcd.store.on_change = [this] {
    take_commit();
    on_change_();
  };
}

LogWitness::~LogWitness() {
  cluster_.etcd.store.on_change = std::move(on_change_);
}

void LogWitness::take_commit() {
  const EtcdStore& store = cluster_.etcd.store;
  const server::cluster::Head head = decode_head(store.get(keys_.head).value(), keys_);
  for (const auto& [key, value] : store.change(store.revision()).puts) {
    if (key == keys_.head) {
      continue;
    }
    const auto entry = server::codec::decode<server::cluster::Entry>(value).value();
    group_.resize(entry.begins_group ? 0 : group_.size());
    group_ += entry.bytes;
    if (entry.ends_group) {
      take_group(moment_until(head));
      group_.clear();
    }
  }
  if (group_.empty() || head.leader != last_.leader) {
    last_ = head;
    stepped_before_last_ = std::exchange(stepped_at_commit_, cluster_.stepped);
  }
}

// Both heads are one leader's, since taking the lead is a commit.
Moment LogWitness::moment_until(const server::cluster::Head& head) const {
  // Each job that finishes puts the queue's clock a nanosecond ahead.
  const Time doubt = cluster_.stepped - stepped_before_last_ + 1ms;
  const auto date = [](Time wall) {
    return storage::WallTime(std::chrono::floor<storage::Millis>(wall));
  };
  return {last_.time - 1ms, head.time, date(Time(last_.wall) - doubt),
          date(Time(head.wall) + doubt)};
}

void LogWitness::take_group(const Moment& moment) {
  const auto group = server::codec::decode<server::cluster::Group>(group_).value();
  if (group.changes.empty()) {
    return;
  }
  require(decoder_.decode(group.changes, {}) == binlog::Decoding::ok, "a group is malformed");
  for (const storage::Change& change : decoder_.changes()) {
    rules_.check({change, queue_.find_job(subject_of(change)), queue_, moment, intents, seen_});
    queue_.apply(change);
  }
}

std::string LogWitness::overdue() const {
  return rules_.overdue_in(queue_, moment_until(last_));
}

std::uint64_t LogWitness::live_bytes() const {
  server::cluster::Segments segments(1, UINT64_MAX);
  const auto add = [&](const storage::Change& change) { segments.add(change, nullptr, nullptr); };
  for (storage::Snapshot snapshot(queue_); !snapshot.run(queue_, SIZE_MAX, add);) {
  }
  return segments.live_bytes();
}

}  // namespace haricot::test
