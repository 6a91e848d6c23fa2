#include "server/cluster/relay/relay.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server::cluster {
namespace {

using namespace std::chrono_literals;

constexpr Duration redial_interval = 50ms;
/// A leader that has not committed for so long is shown as none. An election in etcd is shorter.
constexpr Duration longest_commit_gap = 2s;
/// Longer than any job has been held.
constexpr Duration forever = 24h * 365 * 50;

}  // namespace

Relay::Relay(Context& front, Duration timeout, Dial dial, Random random)
    : front_(front), timeout_(timeout), dial_(std::move(dial)), random_(std::move(random)) {}

std::unique_ptr<RemoteSession> Relay::open(RemoteClient& client, Kind kind) {
  auto session = std::make_unique<RelayedSession>(*this, ++sessions_opened_, client, kind);
  sessions_.emplace(sessions_opened_, session.get());
  unwritten_.push_back(*session);
  return session;
}

std::unique_ptr<RemoteSession> Relay::resume(RemoteClient& client, std::string_view image) {
  const RelayedSessionImage decoded = codec::decode<RelayedSessionImage>(image).value();
  auto session = std::make_unique<RelayedSession>(*this, client, decoded);
  sessions_.emplace(decoded.number, session.get());
  if (decoded.awaits_since) {
    await_answer(*session);
  }
  return session;
}

void Relay::inherit(const RelayImage& image) {
  id_ = image.id;
  sessions_opened_ = image.sessions_opened;
  reported_ = front_.counts();
  // Or a reserve that has waited for long would be given up before the first link is there.
  served_at_ = now();
}

void Relay::await_answer(RelayedSession& session) {
  awaited_.push_back(session);
  if (!session.unwritten_hook.is_linked()) {
    unwritten_.push_back(session);
  }
}

void Relay::end_wait(std::uint64_t session) {
  if (phase_ == Phase::welcomed) {
    stream_->send(message::Kind::end_wait, message::EndWait{id_of(session)});
  }
}

void Relay::tell_permit(std::uint64_t session, const Permit* permit) {
  if (phase_ == Phase::welcomed) {
    stream_->send(message::Kind::permit,
                  message::NewPermit{id_of(session), PermitImage::of(permit)});
  }
}

// Without a link, the leader finds the session missing when the others resume.
void Relay::forget(std::uint64_t session, bool is_open, bool missed_answer,
                   TimePoint unreached_after) noexcept {
  sessions_.erase(session);
  if (is_open && phase_ == Phase::welcomed) {
    message::Close close{id_of(session), missed_answer};
    if (unreached_after != storage::never) {
      close.unreached_for = now() - std::max(unreached_after, now() - forever);
    }
    stream_->send(message::Kind::close, close);
  }
}

void Relay::run(TimePoint now, const Head* head) {
  now_ = now;
  if (stream_) {
    receive();
  }
  if (head != nullptr && head->leader != leader_) {
    lose_link({});
    leader_ = head->leader;
    leader_name_ = fmt::format("{} at {}", head->node, head->address);
    dial_due_ = now;
    was_turned_away_ = false;
  }
  has_left_ = has_left_ || (is_leaving_ && !stream_ && awaited_.empty());
  if (head != nullptr && !stream_ && !head->resigned && !has_left_ && now >= dial_due_) {
    stream_.emplace(dial_(*head), PeerStream::Side::relay, *head, random_, now);
  }
  dial_due_ = stream_ || now < dial_due_ ? dial_due_ : now + redial_interval;
  time_out_rounds();
  if (stream_) {
    write();
  }
}

void Relay::receive() {
  while (const auto frame = stream_->receive(now_)) {
    take(*frame);
  }
  if (const auto cause = stream_->failure(now_)) {
    was_turned_away_ = stream_->has_ended();
    has_left_ = said_leave_;
    // A leader that steps down closes its links, and the head soon tells so.
    const bool may_have_resigned = was_turned_away_ && phase_ == Phase::welcomed;
    lose_link(may_have_resigned ? "" : *cause);
  } else if (stream_->is_trusted() && phase_ == Phase::shaking_hands) {
    was_turned_away_ = false;
    stream_->send(message::Kind::hello, message::Hello{id_, front_.limits()});
    phase_ = Phase::greeted;
    ping_due_ = now_;
  }
}

void Relay::take(const PeerStream::Frame& frame) {
  if (frame.kind == message::Kind::welcome) {
    if (const auto welcome = stream_->decode<message::Welcome>(frame)) {
      take_welcome(welcome->relay);
    }
  } else if (frame.kind == message::Kind::answer) {
    if (auto answer = stream_->decode<Answer>(frame)) {
      const auto session = sessions_.find(number(answer->session) - number(id_of(0)));
      if (session != sessions_.end() && !session->second->take(*std::move(answer))) {
        stream_->fail("it answered a round that was not sent");
      }
    }
  } else if (frame.kind == message::Kind::hang_up) {
    const auto order = stream_->decode<message::HangUp>(frame);
    const auto session =
        order ? sessions_.find(number(order->session) - number(id_of(0))) : sessions_.end();
    if (session != sessions_.end()) {
      session->second->cut_off();
    }
  } else if (frame.kind == message::Kind::beat && phase_ == Phase::welcomed) {
    if ((beat_ = stream_->decode<message::Beat>(frame))) {
      served_at_ = std::max(served_at_, now_ - beat_->since_commit);
    }
  }
}

void Relay::take_welcome(RelayId id) {
  if (id_ != RelayId{} && id != id_) {
    close_dropped_sessions();
  }
  id_ = id;
  phase_ = Phase::welcomed;
  // Those who have waited longest get back in line first.
  unwritten_.clear();
  for (const auto& [number, session] : sessions_) {
    session->begin_again();
    if (!session->awaits_answer()) {
      session->write(*stream_, now_);
    }
  }
  for (RelayedSession& session : awaited_) {
    session.write(*stream_, now_);
  }
  stream_->send_encoded(message::Kind::resumed);
}

void Relay::close_dropped_sessions() {
  spdlog::warn(
      "the leader had given this node up, and taken back its workers' jobs. Closing the "
      "connections of workers, and those whose last command may or may not have been run");
  for (auto next = sessions_.begin(); next != sessions_.end();) {
    if (RelayedSession& session = *next++->second; !session.can_begin_afresh()) {
      session.cut_off();
    }
  }
}

void Relay::lose_link(const std::string& cause) {
  if (!cause.empty()) {
    link_warnings_.warn(now_, fmt::format("no link to the leader, {}: {}", leader_name_, cause));
  }
  stream_.reset();
  beat_.reset();
  phase_ = Phase::shaking_hands;
  said_leave_ = false;
  dial_due_ = now_ + redial_interval;
}

void Relay::time_out_rounds() {
  // However short the timeout, a leader counts as lost only after a second without a commit, since
  // an idle one commits only a few times a second.
  const bool is_served = now_ - served_at_ < std::max<Duration>(timeout_, message::longest_silence);
  while (!is_served && !awaited_.empty() && now_ - awaited_.front().awaits_since() >= timeout_) {
    front_.warn(Warning::cluster,
                "no leader within --cluster-timeout: clients that wait for a reply are closed");
    awaited_.front().cut_off();
  }
}

void Relay::write() {
  if (phase_ == Phase::welcomed) {
    for (; !unwritten_.empty(); unwritten_.pop_front()) {
      unwritten_.front().write(*stream_, now_);
    }
    if (is_leaving_ && awaited_.empty() && !std::exchange(said_leave_, true)) {
      stream_->send_encoded(message::Kind::leave);
    }
  }
  stream_->flush();
}

void Relay::ping(NodeStatus node, Sequence applied) {
  ping_due_ = now() + message::ping_interval;
  if (phase_ != Phase::shaking_hands) {
    const ServerCounts& counts = front_.counts();
    stream_->send(message::Kind::ping,
                  message::Ping{std::move(node), beat_ ? beat_->answered : 0, applied,
                                counts.refused_connections - reported_.refused_connections,
                                counts.refused_puts - reported_.refused_puts});
    reported_ = counts;
  }
}

TimePoint Relay::next_deadline() const {
  if (!stream_) {
    return std::min(dial_due_, ping_due_);
  }
  const bool may_leave = is_leaving_ && awaited_.empty() && !said_leave_;
  const bool has_news = phase_ == Phase::welcomed && (!unwritten_.empty() || may_leave);
  return has_news || stream_->has_output() ? TimePoint::min() : ping_due_;
}

const message::Beat* Relay::last_beat() const {
  return beat_ && now() - served_at_ < longest_commit_gap ? &*beat_ : nullptr;
}

}  // namespace haricot::server::cluster
