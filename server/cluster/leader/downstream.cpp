#include "server/cluster/leader/downstream.hpp"

#include <spdlog/spdlog.h>

#include "server/cluster/leader/http_proxy.hpp"
#include "server/cluster/leader/session_proxy.hpp"

namespace haricot::server::cluster {
namespace {

using message::Kind;

/// How long a relay's workers keep their jobs while it has no link. It takes a node that is well
/// under a second to find a new leader, also if it must first give up on a member of etcd.
constexpr storage::Seconds grace{2};

}  // namespace

Downstream::Downstream(Term& term, RelayRecord record, const Limits& own_limits)
    : term_(term), record_(std::move(record)), leaders_memory_(own_limits.max_memory) {}

Downstream::~Downstream() {
  for (const auto& [session, proxy] : proxies_) {
    proxy->lost_replies_after(TimePoint::min());
  }
  term_.serving = term_.serving == this ? nullptr : term_.serving;
}

void Downstream::expect(storage::ClientId session) {
  proxies_.emplace(session, std::make_unique<SessionProxy>(*this, session));
}

void Downstream::attach(PeerStream stream, const Limits& limits) {
  detach();
  stream_ = std::move(stream);
  limits_ = limits;
  limits_.max_memory = std::min(limits.max_memory, leaders_memory_);
  for (const auto& [session, proxy] : proxies_) {
    unclaimed_.insert(session);
  }
}

void Downstream::detach() {
  stream_.reset();
  is_welcomed_ = false;
  node_.role = NodeRole::lost;
  for (const auto& [session, proxy] : proxies_) {
    proxy->detach();
  }
}

void Downstream::welcome() {
  is_welcomed_ = true;
  stream_->send(Kind::welcome, message::Welcome{record_.id});
}

void Downstream::serve() {
  term_.serving = this;
  term_.engine.context().set_limits(limits_);
  term_.journal.set_max_bytes(limits_.cluster_max_bytes);
}

void Downstream::receive(TimePoint now, Sequence sequence) {
  if (!stream_) {
    return;
  }
  bool has_heard = false;
  while (const auto frame = stream_->receive(now)) {
    take(*frame, sequence);
    has_heard = true;
  }
  heard_at_ = has_heard ? term_.engine.queue().now() : heard_at_;
  if (const auto cause = stream_->failure(now); cause && !has_left_) {
    spdlog::warn("lost the link to node {}: {}", node_.name, *cause);
    detach();
  }
}

void Downstream::take(const PeerStream::Frame& frame, Sequence sequence) {
  const auto with = [&]<class Message>(Message /*type*/, auto act) {
    if (std::optional<Message> message = stream_->decode<Message>(frame)) {
      act(*message);
    }
  };
  switch (frame.kind) {
    case Kind::open:
      return with(message::Open(), [&](const auto& image) { open(image); });
    case Kind::resumed:
      return close_unclaimed();
    case Kind::round:
      return with(message::Round(), [&](const auto& round) { run(round, frame.bytes); });
    case Kind::end_wait:
      return with(message::EndWait(), [&](const auto& end) {
        if (const auto found = proxies_.find(end.session); found != proxies_.end()) {
          found->second->end_wait();
        }
      });
    case Kind::permit:
      return with(message::NewPermit(), [&](const auto& fresh) {
        if (const auto found = proxies_.find(fresh.session); found != proxies_.end()) {
          found->second->set_permit(fresh.permit);
        }
      });
    case Kind::close:
      return with(message::Close(), [&](const auto& closed) { close(closed); });
    case Kind::ping:
      return with(message::Ping(), [&](auto& ping) { take_ping(std::move(ping), sequence); });
    case Kind::leave:
      has_left_ = true;
      return;
    default:
      return;
  }
}

void Downstream::open(const message::Open& image) {
  if (!proxies_.contains(image.session)) {
    expect(image.session);
  }
  unclaimed_.erase(image.session);
  proxies_.at(image.session)->restore(image);
}

void Downstream::run(const message::Round& round, std::string_view bytes) {
  std::unique_ptr<Proxy>& proxy = proxies_[round.session];
  if (!proxy && round.http.empty()) {
    proxy = std::make_unique<SessionProxy>(*this, round.session);
  } else if (!proxy) {
    proxy = std::make_unique<HttpProxy>(*this, round.session);
  }
  unclaimed_.erase(round.session);
  proxy->take(round, bytes);
}

void Downstream::close(const message::Close& close) {
  const auto found = proxies_.find(close.session);
  if (found == proxies_.end()) {
    return;
  }
  Proxy& proxy = *found->second;
  const TimePoint now = term_.engine.queue().now();
  proxy.lost_replies_after(
      std::min(close.unreached_for ? now - *close.unreached_for : storage::never,
               close.missed_answer ? proxy.round_began() - Duration(1) : storage::never));
  proxies_.erase(found);
}

// They ended while there was no link, and nobody can tell which of their jobs had reached them.
void Downstream::close_unclaimed() {
  for (const storage::ClientId session : std::exchange(unclaimed_, {})) {
    if (const auto closed = proxies_.extract(session)) {
      closed.mapped()->lost_replies_after(TimePoint::min());
    }
  }
  absent_intervals_ = 0;
}

void Downstream::take_ping(message::Ping ping, Sequence sequence) {
  if (node_.role == NodeRole::lost && ping.node.role != NodeRole::leader) {
    spdlog::info("node {} at {} has joined", ping.node.name, ping.node.address);
  }
  node_ = std::move(ping.node);
  applied_ = node_.role == NodeRole::leader ? sequence : std::min(ping.applied, sequence);
  node_.lag = sequence - applied_;
  record_.confirmed = std::max(record_.confirmed, ping.confirmed);
  record_.node = node_.name;
  term_.engine.context().count_refused_elsewhere(ping.refused_connections, ping.refused_puts);
}

void Downstream::send_beat(message::Beat beat) {
  if (stream_) {
    serve();
    beat.obstacle = term_.engine.obstacle_to_puts();
    stream_->send(Kind::beat, beat);
  }
}

bool Downstream::hang_up(storage::ClientId session) {
  if (is_welcomed_) {
    stream_->send(Kind::hang_up, message::HangUp{session});
  }
  return is_welcomed_;
}

void Downstream::flush() {
  if (stream_) {
    stream_->flush();
  }
}

bool Downstream::count_absence() {
  return !stream_ && ++absent_intervals_ * message::ping_interval > grace;
}

}  // namespace haricot::server::cluster
