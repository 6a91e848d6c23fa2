#include "server/cluster/log/appender.hpp"

#include <fmt/format.h>

namespace haricot::server::cluster {
namespace {

/// A request to etcd may have 1.5 MiB.
constexpr std::size_t entries_per_txn = 16;

/// etcd keeps every old value until it is told to compact. That is done after so much has been
/// written, and up to the last such point, which leaves a watch time to catch up.
constexpr std::uint64_t history_interval_bytes = 16 << 20;
constexpr etcd::Revision history_interval_revisions = 2000;

}  // namespace

Appender::Appender(etcd::Client& etcd, const Keys& keys, std::optional<StoredHead> head)
    : etcd_(etcd), keys_(keys), head_(std::move(head)) {}

void Appender::begin(Head head, std::string group, TimePoint now) {
  final_head_ = std::move(head);
  group_ = std::move(group);
  sent_ = 0;
  send(now);
}

etcd::Compare Appender::guard() const {
  if (!head_) {
    return {.key = keys_.prefix, .version = 0, .end = keys_.end};
  }
  // By value, since an etcd that has been restored gives out the same revisions again.
  return {.target = etcd::Compare::Target::value, .key = keys_.head, .value = head_->bytes};
}

void Appender::send(TimePoint now) {
  const Head before = head_ ? *head_ : Head{.floor = 1};
  const bool is_last = group_.size() - sent_ <= entries_per_txn * max_entry_size;
  Head head = is_last ? final_head_ : before;
  head.time = std::max(head.time, before.time + Duration(1));
  head.sequence = before.sequence;
  head.last_writer = before.last_writer;

  // The request only points to its keys and values.
  std::deque<std::string> texts;
  const auto keep = [&](std::string text) -> std::string_view {
    return texts.emplace_back(std::move(text));
  };
  etcd::TxnRequest txn{.compare = {guard()}, .failure = {{.read = etcd::Range{keys_.head}}}};
  while (sent_ < group_.size() && txn.success.size() < entries_per_txn) {
    const std::string_view piece = std::string_view(group_).substr(sent_, max_entry_size);
    const Entry entry{head.leader, std::exchange(head.last_writer, head.leader), sent_ == 0,
                      sent_ + piece.size() == group_.size(), piece};
    txn.success.push_back(
        {.put = etcd::Put{keep(keys_.entry(++head.sequence)), keep(codec::encode(entry))}});
    sent_ += piece.size();
    history_bytes_ += piece.size();
  }
  if (head.floor > before.floor) {
    txn.success.push_back(
        {.erase = etcd::Range{keep(keys_.entry(before.floor)), keep(keys_.entry(head.floor))}});
  }
  sent_head_ = {head, encode_head(head)};
  txn.success.push_back({.put = etcd::Put{keys_.head, sent_head_.bytes}});
  request_.emplace(etcd_, txn, now);
}

Appender::Outcome Appender::poll(TimePoint now) {
  const etcd::TxnResponse* response = request_->poll(now);
  if (response == nullptr) {
    return Outcome::pending;
  }
  // The guard also fails when another copy of this very transaction got there first.
  const bool committed =
      response->succeeded ||
      (!response->responses.empty() && !response->responses[0].read.found.empty() &&
       response->responses[0].read.found[0].value == sent_head_.bytes);
  const etcd::Revision revision = response->header.revision;
  request_.reset();
  if (!committed) {
    return Outcome::overtaken;
  }
  head_ = std::move(sent_head_);
  committed_at_ = now;
  compact_history(revision, now);
  if (sent_ < group_.size()) {
    send(now);
    return Outcome::pending;
  }
  std::string().swap(group_);
  return Outcome::committed;
}

void Appender::compact_history(etcd::Revision revision, TimePoint now) {
  if (compaction_point_ == 0) {
    compaction_point_ = revision;
  }
  if (compaction_ && compaction_->error) {
    // Another cluster in the same etcd may have compacted further already.
    const std::string error = *std::exchange(compaction_, nullptr)->error;
    if (error.find("has been compacted") == std::string::npos) {
      compaction_errors_.warn(now, fmt::format("etcd's history was not compacted: {}. If this goes "
                                               "on, its database will fill",
                                               error));
    }
  }
  if (history_bytes_ >= history_interval_bytes ||
      revision >= compaction_point_ + history_interval_revisions) {
    const etcd::CompactionRequest request{std::exchange(compaction_point_, revision)};
    compaction_ =
        etcd_.members().call(etcd_.preferred(), etcd::Method::compact, codec::encode(request));
    history_bytes_ = 0;
  }
}

}  // namespace haricot::server::cluster
