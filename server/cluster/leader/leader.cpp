#include "server/cluster/leader/leader.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server::cluster {
namespace {

/// An idle leader commits this often, to show that it is alive.
constexpr storage::Millis idle_commit_interval{200};

/// The same for all leaders of a cluster. A mark's checksum is weak, so it gets only a quarter of
/// the secret, and the rest stays beyond guessing.
std::string marks_origin(const Head& head) {
  return head.secret.substr(0, head.secret.size() / 4);
}

}  // namespace

Leader::Leader(Replica& replica, Appender& appender, const Context& front, Settings settings,
               TimePoint now)
    : appender_(appender),
      settings_(std::move(settings)),
      limits_(front.limits()),
      term_(replica, limits_, now + settings_.clock_offset),
      trimmer_(replica, term_.journal, settings_.trim_slack),
      last_relay_(head().last_relay),
      commit_began_(now),
      tick_due_(now + message::ping_interval) {
  term_.engine.context().succeed(front, *this, marks_origin(head()));
  term_.engine.trends().begin(replica.queue.now());
  for (const RelayRecord& record : head().relays) {
    add_relay(record);
  }
  for (const storage::ClientId holder : replica.queue.absent_holders()) {
    if (const auto relay = relays_.find(relay_of(holder)); relay != relays_.end()) {
      relay->second.expect(holder);
    }
  }
  replica.queue.take_over(now + settings_.clock_offset);
}

Leader::State Leader::run(TimePoint now, storage::WallClock clock) {
  Engine& engine = term_.engine;
  engine.set_time(now + settings_.clock_offset, {clock.offset - settings_.clock_offset});
  const auto outcome = appender_.is_pending() ? appender_.poll(now) : Appender::Outcome::pending;
  if (outcome == Appender::Outcome::overtaken) {
    return State::deposed;
  }
  if (outcome == Appender::Outcome::committed) {
    end_commit(now);
  }

  while (!term_.queued.empty() && term_.has_room()) {
    term_.queued.front().run_kept_round();
  }
  greet_newcomers(now);
  for (auto& [id, relay] : relays_) {
    relay.receive(now, head().sequence);
  }
  const bool is_tick = now >= tick_due_;
  drop_absent_relays(is_tick);
  welcome_relays(now);
  engine.run_turn();

  turn_wanted_ = false;
  gathering_.count(now, std::exchange(term_.rounds_taken, 0));
  if (!appender_.is_pending() && !head().resigned && now >= next_commit()) {
    begin_commit(now, clock);
  }
  if (is_tick) {
    tick_due_ = now + message::ping_interval;
    const message::Beat news = beat(now);
    for (auto& [id, relay] : relays_) {
      relay.send_beat(news);
    }
  }
  for (auto& [id, relay] : relays_) {
    relay.flush();
  }
  return head().resigned ? State::stepped_down : State::leading;
}

TimePoint Leader::next_deadline() const {
  if (turn_wanted_) {
    return TimePoint::min();
  }
  const TimePoint engine_due = term_.engine.next_deadline();
  return std::min(
      {tick_due_, appender_.is_pending() ? appender_.next_deadline() : next_commit(),
       engine_due == storage::never ? engine_due : engine_due - settings_.clock_offset});
}

// Commits

TimePoint Leader::next_commit() const {
  if (is_resigning_ || !term_.has_room()) {
    return TimePoint::min();
  }
  const bool has_work = !term_.journal.empty() || !term_.gathered.empty() ||
                        last_relay_ != head().last_relay || trimmer_.has_work();
  return has_work ? gathering_.end() : commit_began_ + idle_commit_interval;
}

void Leader::begin_commit(TimePoint now, storage::WallClock clock) {
  Head next = head();
  next.highest_id = term_.replica.queue.highest_id();
  next.time = term_.replica.queue.now();
  next.wall = clock.to_wall(now);
  next.last_relay = last_relay_;
  next.relays.clear();
  Sequence confirmed = next.sequence;
  Sequence read = next.sequence;
  for (const auto& [id, relay] : relays_) {
    next.relays.push_back(relay.record());
    confirmed = std::min(confirmed, relay.record().confirmed);
    read = std::min(read, relay.applied());
  }
  if (is_resigning_) {
    const Downstream* named = successor();
    next.resigned = true;
    next.successor = named != nullptr ? named->record().id : RelayId{};
  }

  turn_wanted_ = !term_.has_room() || !term_.queued.empty();
  for (Proxy& proxy : term_.sweeping) {
    proxy.note_progress();
  }
  trimmer_.copy(next.sequence + 1);
  next.floor = std::max(next.floor, trimmer_.raise_floor(confirmed, read));
  // This lags a group behind. A sweep's latest note has no answer that a relay could have received,
  // so it must stay unconfirmed until a later group has noted the sweep again.
  answered_next_ = next.sequence;
  term_.committing.splice(term_.committing.end(), term_.gathered);
  std::string group = term_.journal.cut(next.sequence);
  appender_.begin(std::move(next), std::move(group), now);
  commit_began_ = now;
}

void Leader::end_commit(TimePoint now) {
  gathering_.begin(now, now - commit_began_, term_.committing.size());
  while (!term_.committing.empty()) {
    term_.committing.front().release();
  }
  answered_ = answered_next_;
  term_.replica.notes.keep_only_for(head().relays);
}

// Relays

Downstream& Leader::add_relay(const RelayRecord& record) {
  return relays_.try_emplace(record.id, term_, record, limits_).first->second;
}

void Leader::admit(std::unique_ptr<Link> link, TimePoint now) {
  newcomers_.emplace_back(std::move(link), PeerStream::Side::leader, head(), settings_.random, now);
}

void Leader::greet_newcomers(TimePoint now) {
  newcomers_.remove_if([&](PeerStream& stream) {
    if (const auto frame = stream.receive(now); frame && frame->kind == message::Kind::hello) {
      if (const auto hello = stream.decode<message::Hello>(*frame)) {
        attach(std::move(stream), *hello);
        return true;
      }
    }
    stream.flush();
    const auto cause = stream.failure(now);
    if (cause) {
      term_.engine.context().warn(
          Warning::stranger,
          fmt::format("closed a link from {} to the peer port: {}", stream.address(), *cause));
    }
    return cause.has_value();
  });
}

void Leader::attach(PeerStream stream, const message::Hello& hello) {
  if (const auto known = relays_.find(hello.relay); known != relays_.end()) {
    return known->second.attach(std::move(stream), hello.limits);
  }
  do {
    last_relay_ = RelayId{static_cast<std::uint32_t>(last_relay_) % max_relay_id + 1};
  } while (relays_.contains(last_relay_));
  add_relay({last_relay_, head().sequence}).attach(std::move(stream), hello.limits);
}

// A new id must be in the log first, or a later leader could give it out again.
void Leader::welcome_relays(TimePoint now) {
  for (auto& [id, relay] : relays_) {
    if (relay.awaits_welcome() && std::ranges::count(head().relays, id, &RelayRecord::id) > 0) {
      relay.welcome();
      relay.send_beat(beat(now));
    }
  }
}

void Leader::drop_absent_relays(bool is_tick) {
  for (auto next = relays_.begin(); next != relays_.end();) {
    Downstream& relay = next->second;
    const bool is_lost = is_tick && relay.count_absence();
    const std::string& name = relay.record().node;
    if (is_lost) {
      spdlog::warn("gave up the sessions of node {}. Any jobs that they held are ready again",
                   name.empty() ? "(unnamed)" : name);
    } else if (relay.has_left()) {
      spdlog::info("node {} has left", name);
    }
    next = is_lost || relay.has_left() ? relays_.erase(next) : std::next(next);
  }
}

message::Beat Leader::beat(TimePoint now) const {
  const Segments& segments = term_.replica.segments;
  message::Beat beat{answered_, now - appender_.committed_at(), segments.live_bytes(),
                     segments.log_bytes()};
  // A node that has restarted is not also shown as lost. Its new id is the later one.
  std::map<std::pair<std::string_view, std::string_view>, const NodeStatus*> by_name;
  for (const auto& [id, relay] : relays_) {
    if (const NodeStatus& node = relay.node(); !node.name.empty()) {
      by_name[{node.name, node.address}] = &node;
    }
  }
  for (const auto& [name, node] : by_name) {
    beat.nodes.push_back(*node);
  }
  return beat;
}

// Stepping down

const Downstream* Leader::successor() const {
  const Downstream* best = nullptr;
  for (const auto& [id, relay] : relays_) {
    if (relay.node().role == NodeRole::follower &&
        (best == nullptr || relay.node().lag < best->node().lag)) {
      best = &relay;
    }
  }
  return best;
}

bool Leader::step_down() {
  is_resigning_ = is_resigning_ || successor() != nullptr;
  return is_resigning_;
}

void Leader::resign() {
  is_resigning_ = true;
}

ClusterStatus Leader::status() const {
  return {.node = term_.serving != nullptr ? term_.serving->node().name : head().node,
          .leader = head().node};
}

}  // namespace haricot::server::cluster
