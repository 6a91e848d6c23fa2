#include "server/cluster/log/reader.hpp"

namespace haricot::server::cluster {
namespace {

using namespace std::chrono_literals;

/// An idle leader commits every 200 ms, so after this either it or the watch has failed.
constexpr Duration longest_quiet = 350ms;
constexpr Duration reread_interval = 100ms;
/// A new watch can be 100 ms late with its first event, and a step-down cannot spare that.
constexpr Duration reread_interval_without_leader = 15ms;
/// A slower read shows that etcd was in trouble, which excuses the leader's silence.
constexpr Duration prompt_read = 200ms;
/// A head is taken to be new if etcd had another this recently.
constexpr Duration recently = 5s;

/// The count of entries in a page adapts to their size.
constexpr std::size_t usual_page_bytes = 1 << 20;
constexpr std::uint64_t max_page_entries = 512;

constexpr std::size_t bytes_per_turn = 128 * 1024;
/// Past this the watch is dropped, and pages are read as fast as they can be applied.
constexpr std::size_t max_backlog_bytes = 32 << 20;

bool is_later(const Head& head, const Head& before) {
  return head.secret == before.secret && head.time > before.time &&
         head.sequence >= before.sequence &&
         (head.leader == before.leader || head.term > before.term);
}

}  // namespace

Reader::Reader(etcd::Client& etcd, const Keys& keys, std::optional<StoredHead> known, Begin begin)
    : etcd_(etcd), keys_(keys), begin_(std::move(begin)), head_(std::move(known)) {}

void Reader::run(TimePoint now) {
  if (const etcd::TxnResponse* page = page_ ? page_->poll(now) : nullptr) {
    take_page(*page, now);
    page_.reset();
  } else if (watch_ && !take_events(now)) {
    watch_.reset();
    read_due_ = std::min(read_due_, now + reread_interval);
  }
  apply_backlog();
  if (!page_ && now >= read_due_ && backlog_bytes_ < usual_page_bytes) {
    read_page(now);
  }
}

TimePoint Reader::next_deadline() const {
  if (!backlog_.empty()) {
    return TimePoint::min();
  }
  return page_ ? page_->next_deadline() : read_due_;
}

void Reader::read_again() {
  page_.reset();
  watch_.reset();
  is_current_ = has_read_ = false;
  read_due_ = TimePoint::min();
}

void Reader::read_page(TimePoint now) {
  watch_.reset();
  etcd::TxnRequest txn{.success = {{.read = etcd::Range{keys_.head}}}};
  const std::string first = replica_ != nullptr ? keys_.entry(received() + 1) : keys_.prefix;
  const std::string end =
      replica_ != nullptr ? keys_.entry(received() + 1 + page_entries_) : keys_.end;
  // Without a replica it only asks whether there is any key. A limit alone would not do for pages,
  // since etcd walks the whole range to count it.
  txn.success.push_back({.read = etcd::Range{first, end, replica_ != nullptr ? 0 : 1}});
  page_.emplace(etcd_, txn, now, std::min(page_bytes_, usual_page_bytes));
}

void Reader::take_page(const etcd::TxnResponse& page, TimePoint now) {
  if (page.responses.size() != 2) {
    refuse_as_foreign(keys_);
  }
  const auto& heads = page.responses[0].read.found;
  const auto& entries = page.responses[1].read.found;
  revision_ = page.header.revision;
  read_due_ = now + reread_interval;
  if (heads.empty()) {
    if (head_ || !entries.empty()) {
      head_ ? refuse_as_restored(keys_) : refuse_as_foreign(keys_);
    }
    has_read_ = true;
    return;
  }

  if (head_ && head_->bytes == heads[0].value) {
    head_seen_at_ = head_seen_at_ == TimePoint() ? now : head_seen_at_;
    const bool was_prompt = now - page_->began() <= prompt_read;
    proven_from_ = was_prompt && proven_from_ != TimePoint() ? proven_from_ : now;
    proven_until_ = std::max(proven_from_, page_->began());
  } else if (!take_head(heads[0].value, now)) {
    refuse_as_restored(keys_);
  }
  has_read_ = true;
  heard_at_ = now;
  if (replica_ == nullptr || head_->floor > received() + 1) {
    backlog_.clear();
    backlog_bytes_ = 0;
    replica_ = &begin_(head_->floor);
  } else {
    take_entries(entries);
  }
  if (received() < head_->sequence) {
    read_due_ = now;
  } else if (head_->resigned) {
    read_due_ = now + reread_interval_without_leader;
  } else {
    watch();
  }
}

void Reader::take_entries(std::span<const etcd::KeyValue> entries) {
  const Sequence last = std::min(head_->sequence, received() + page_entries_);
  page_bytes_ = 0;
  for (const etcd::KeyValue& entry : entries) {
    if (received() < last && entry.key == keys_.entry(received() + 1)) {
      backlog_.emplace_back(entry.value);
      page_bytes_ += entry.value.size();
    }
  }
  if (received() < last) {
    refuse_as_damaged(keys_, received() + 1);
  }
  backlog_bytes_ += page_bytes_;
  if (page_bytes_ > 2 * usual_page_bytes) {
    page_entries_ = std::max<std::uint64_t>(1, page_entries_ * usual_page_bytes / page_bytes_);
  } else if (page_bytes_ < usual_page_bytes && entries.size() == page_entries_) {
    page_entries_ = std::min(2 * page_entries_, max_page_entries);
  }
}

void Reader::watch() {
  const etcd::WatchRequest request{
      {keys_.prefix, keys_.end, revision_ + 1, {etcd::WatchCreateRequest::Filter::no_deletions}}};
  watch_ = etcd_.members().call(etcd_.preferred(), etcd::Method::watch, codec::encode(request));
}

bool Reader::take_events(TimePoint now) {
  for (auto& responses = watch_->responses; !responses.empty(); responses.pop_front()) {
    const auto response = codec::decode<etcd::WatchResponse>(responses.front());
    if (!response || response->canceled) {
      return false;
    }
    // Each commit puts its entries, and then the head.
    std::vector<std::string_view> entries;
    for (const auto& [put] : response->events) {
      if (put.key == keys_.entry(received() + entries.size() + 1)) {
        entries.push_back(put.value);
        continue;
      }
      if (put.key != keys_.head || !take_head(put.value, now)) {
        return false;
      }
      for (const std::string_view entry : std::exchange(entries, {})) {
        backlog_bytes_ += backlog_.emplace_back(entry).size();
      }
      if (head_->sequence != received()) {
        return false;
      }
    }
  }
  return !watch_->error && backlog_bytes_ < max_backlog_bytes;
}

bool Reader::take_head(std::string_view bytes, TimePoint now) {
  StoredHead fresh{decode_head(bytes, keys_), std::string(bytes)};
  if (head_ && !is_later(fresh, *head_)) {
    return false;
  }
  head_was_new_ = heard_at_ != TimePoint() && now - heard_at_ < recently;
  head_ = std::move(fresh);
  head_seen_at_ = heard_at_ = now;
  proven_from_ = proven_until_ = {};
  read_due_ = now + (head_->resigned ? reread_interval_without_leader : longest_quiet);
  return true;
}

TimePoint Reader::queue_time(TimePoint now, storage::WallClock clock) const {
  const Duration by_wall(clock.to_wall(now) - head_->wall);
  return head_->time + std::max(now - head_seen_at_, head_was_new_ ? 0s : by_wall);
}

void Reader::apply_backlog() {
  if (replica_ == nullptr) {
    is_current_ = has_read_;
    return;
  }
  for (std::size_t bytes = 0; !backlog_.empty() && bytes < bytes_per_turn; backlog_.pop_front()) {
    replica_->apply(backlog_.front());
    bytes += backlog_.front().size();
    backlog_bytes_ -= backlog_.front().size();
  }
  is_current_ = has_read_ && replica_->applied() == head_->sequence;
  if (is_current_) {
    replica_->apply(*head_);
  }
  replica_->segments.trim_to(head_->floor);
  replica_->notes.keep_only_for(head_->relays);
}

}  // namespace haricot::server::cluster
