#include "server/cluster/node.hpp"

#include <spdlog/spdlog.h>

#include "server/cluster/loopback.hpp"

namespace haricot::server::cluster {
namespace {

using namespace std::chrono_literals;

// How long the head must have stayed the same before a follower stands. These only decide when:
// a takeover is safe at any moment.

/// The leader has stepped down, and has named another.
constexpr Duration wait_for_successor = 150ms;
/// Its peer port is closed, and it has missed a commit.
constexpr Duration wait_for_dead_leader = 400ms;
/// The leader does not answer this node either. Or it does, but has not committed although etcd has
/// answered reads promptly for `proof_of_silence`.
constexpr Duration wait_for_silent_leader = 1s;
constexpr Duration proof_of_silence = 500ms;
/// It answers its peers, and etcd is too slow to show whose fault the silence is.
constexpr Duration wait_in_doubt = 10s;
constexpr Duration longest_stagger = 50ms;

/// A leader that is stopping steps down after this, also if its own clients still await answers.
constexpr Duration wait_for_own_clients = 500ms;

constexpr std::size_t jobs_freed_per_turn = 4096;

}  // namespace

Node::Node(Settings settings, Engine& front, etcd::Members& members, Network& network)
    : settings_(std::move(settings)),
      front_(front),
      network_(network),
      keys_(settings_.cluster),
      etcd_(members),
      stagger_(settings_.random() % longest_stagger.count()),
      relay_(front.context(), settings_.timeout, std::bind_front(&Node::dial, this),
             settings_.random) {
  front_.relay_to(&relay_);
  front_.context().join(this);
  begin_reading(std::nullopt);
}

Node::~Node() {
  front_.relay_to(nullptr);
  front_.context().join(nullptr);
}

void Node::run_turn(TimePoint now, storage::WallClock clock) {
  now_ = now;
  etcd_.run(now);
  if (leader_) {
    run_relay(now);
    lead(now, clock);
  } else {
    appender_ ? campaign(now) : follow(now, clock);
  }
  run_relay(now);
  if (!retired_.empty() && retired_.front()->free_jobs(jobs_freed_per_turn)) {
    retired_.pop_front();
  }
  count_memory();
}

TimePoint Node::next_deadline() const {
  if (standing_ == Standing::standby) {
    return std::max(now_, std::min(etcd_.next_deadline(), reader_->next_deadline()));
  }
  TimePoint due = std::min(etcd_.next_deadline(), relay_.next_deadline());
  if (leader_) {
    due = std::min(due, leader_has_news_ ? now_ : leader_->next_deadline());
  } else if (appender_) {
    due = std::min(due, appender_->next_deadline());
  } else {
    due = std::min({due, reader_->next_deadline(), takeover_due()});
  }
  return relay_has_news_ || operator_commands_.has_work() || !retired_.empty()
             ? now_
             : std::max(due, now_);
}

// Following

void Node::begin_reading(std::optional<StoredHead> known) {
  reader_.emplace(etcd_, keys_, std::move(known), std::bind_front(&Node::begin_replica, this));
}

Replica& Node::begin_replica(Sequence floor) {
  if (has_loaded_) {
    spdlog::warn("this node has fallen behind the trimmed log, and loads the queue afresh");
  }
  retire_replica();
  replica_ = std::make_unique<Replica>(keys_, floor, settings_.segment_size,
                                       static_cast<std::uint32_t>(settings_.random()));
  replica_->queue.history().set_limits(front_.queue().history().limits());
  return *replica_;
}

void Node::retire_replica() {
  if (replica_) {
    retired_.push_back(std::move(replica_));
  }
  has_loaded_ = false;
}

void Node::follow(TimePoint now, storage::WallClock clock) {
  while (network_.accept()) {
    // Only a leader has any use for a link.
  }
  reader_->run(now);
  if (replica_ && reader_->is_current() && !std::exchange(has_loaded_, true)) {
    spdlog::info("loaded {} jobs from etcd", replica_->queue.census().jobs);
  }
  if (head() != nullptr && std::exchange(announced_, head()->leader) != head()->leader) {
    spdlog::info("the last node to take the lead is {} at {}", head()->node, head()->address);
  }
  if (now >= takeover_due()) {
    stand(now, clock);
  }
}

TimePoint Node::takeover_due() const {
  if (!reader_->is_current() || stop_began_ || standing_ != Standing::full) {
    return storage::never;
  }
  const std::optional<StoredHead>& head = reader_->head();
  if (!head ||
      (head->resigned && (head->successor == RelayId{} || head->successor == relay_.id()))) {
    return now_;
  }
  Duration wait = wait_in_doubt;
  if (head->resigned) {
    wait = wait_for_successor;
  } else if (relay_.was_turned_away()) {
    wait = wait_for_dead_leader;
  } else if (!relay_.has_link() || reader_->proven_silence() >= proof_of_silence) {
    wait = wait_for_silent_leader;
  }
  return reader_->head_seen_at() + wait + stagger_;
}

// Standing and leading

void Node::stand(TimePoint now, storage::WallClock clock) {
  const std::optional<StoredHead>& last = reader_->head();
  Head head =
      last ? Head(*last)
           : Head{.format = format_version, .secret = random_key(settings_.random), .floor = 1};
  head.leader = LeaderId{settings_.random() | 1};
  ++head.term;
  head.node = settings_.node;
  head.address = network_.own_address();
  head.resigned = false;
  head.successor = {};
  head.wall = clock.to_wall(now);
  head.time = last ? reader_->queue_time(now, clock) + Duration(1) : TimePoint(Duration(head.wall));
  clock_offset_ = head.time - now;
  appender_.emplace(etcd_, keys_, last).begin(std::move(head), {}, now);
}

void Node::campaign(TimePoint now) {
  const Appender::Outcome outcome = appender_->poll(now);
  if (outcome == Appender::Outcome::overtaken) {
    appender_.reset();
    reader_->read_again();
  } else if (outcome == Appender::Outcome::committed) {
    reader_.reset();
    Replica& replica = replica_ ? *replica_ : begin_replica(1);
    has_loaded_ = true;
    leader_.emplace(replica, *appender_, front_.context(),
                    Leader::Settings{clock_offset_, settings_.trim_slack, settings_.random}, now);
    leader_has_news_ = true;
    announced_ = head()->leader;
    spdlog::info("this node leads the cluster {}, in term {}", settings_.cluster, head()->term);
  }
}

void Node::lead(TimePoint now, storage::WallClock clock) {
  while (std::unique_ptr<Link> link = network_.accept()) {
    leader_->admit(std::move(link), now);
  }
  if (relay_.has_left() || (stop_began_ && now >= *stop_began_ + wait_for_own_clients) ||
      (standing_ == Standing::follower && operator_commands_.all_answered())) {
    leader_->resign();
  }
  leader_has_news_ = false;
  const Leader::State state = leader_->run(now, clock);
  if (state != Leader::State::leading) {
    state == Leader::State::deposed ? spdlog::warn("this node has lost the lead")
                                    : spdlog::info("this node has stepped down");
    leader_.reset();
    retire_replica();
    begin_reading(appender_->head());
    appender_.reset();
  }
}

void Node::begin_stop() {
  stop_began_ = now_;
  operator_commands_.drop_all();
  relay_.leave();
  relay_has_news_ = true;
}

void Node::set_standing(Standing standing) {
  standing_ = standing;
  relay_has_news_ = true;
}

std::optional<Sequence> Node::loading_progress() const {
  if (!reader_ || reader_->is_current()) {
    return std::nullopt;
  }
  return replica_ ? replica_->applied() : 0;
}

// Relaying

const Head* Node::head() const {
  const std::optional<StoredHead>& head = reader_ ? reader_->head() : appender_->head();
  return head ? &*head : nullptr;
}

std::unique_ptr<Link> Node::dial(const Head& head) {
  if (!leader_) {
    return network_.dial(head.address);
  }
  auto relays_end = std::make_unique<Loopback>(leader_has_news_);
  auto leaders_end = std::make_unique<Loopback>(relay_has_news_);
  relays_end->join(*leaders_end);
  leader_->admit(std::move(leaders_end), now_);
  return relays_end;
}

void Node::run_relay(TimePoint now) {
  if (standing_ == Standing::standby) {
    return;
  }
  relay_has_news_ = false;
  const bool had_left = relay_.has_left();
  relay_.run(now, head());
  leader_has_news_ = leader_has_news_ || relay_.has_left() != had_left;
  operator_commands_.run();
  if (relay_.is_ping_due()) {
    relay_.ping(own_status(), replica_ ? replica_->applied() : 0);
  }
}

void Node::count_memory() {
  // The history gives way to a put, so it must not keep one from being received.
  std::uint64_t bytes =
      replica_ ? replica_->queue.footprint() - replica_->queue.history().footprint() : 0;
  for (const auto& retired : retired_) {
    bytes += retired->queue.footprint();
  }
  front_.context().resize_buffer(std::exchange(counted_memory_, bytes), bytes);
}

NodeStatus Node::own_status() const {
  const NodeRole following = has_loaded_ ? NodeRole::follower : NodeRole::loading;
  return {.name = settings_.node,
          .address = network_.own_address(),
          .version = HARICOT_VERSION,
          .role = leader_ ? NodeRole::leader : following,
          .connections = front_.context().counts().connections};
}

ClusterStatus Node::status() const {
  ClusterStatus status{.name = settings_.cluster,
                       .node = settings_.node,
                       .term = head() != nullptr ? head()->term : 0,
                       .max_bytes = front_.context().limits().cluster_max_bytes,
                       .etcd = etcd_.status()};
  if (const message::Beat* beat = relay_.last_beat()) {
    status.leader = head()->node;
    status.bytes = beat->bytes;
    status.log_bytes = beat->log_bytes;
    status.obstacle = beat->obstacle;
    status.nodes = beat->nodes;
  } else {
    status.bytes = replica_ ? replica_->segments.live_bytes() : 0;
    status.log_bytes = replica_ ? replica_->segments.log_bytes() : 0;
    status.nodes = {own_status()};
  }
  return status;
}

}  // namespace haricot::server::cluster
