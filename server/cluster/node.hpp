// One node of a cluster, without its sockets. It relays its clients to the leader, keeps a copy of
// the queue, and leads when its turn comes. Time is passed in, so a simulator can run several.
#pragma once

#include "server/cluster/leader/leader.hpp"
#include "server/cluster/log/unusable.hpp"
#include "server/cluster/relay/operator_commands.hpp"
#include "server/cluster/relay/relay.hpp"

namespace haricot::server::cluster {

class Node final : private Cluster {
 public:
  struct Settings {
    std::string cluster;
    std::string node;
    /// How long a command waits while there is no leader.
    storage::Millis timeout{10'000};
    /// Gives random bits, for ids, challenges and the cluster's secret.
    Random random;
    /// See `Trimmer` and `Segments`.
    std::uint64_t trim_slack = 8 << 20;
    std::uint64_t segment_size = 1 << 20;
  };

  /// `front` has an empty queue, and serves this node's connections. From here on it passes their
  /// requests to this node, which must outlast them.
  Node(Settings settings, Engine& front, etcd::Members& members, Network& network);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// Takes in all that has arrived, and does a slice of what is due. It is to be called after
  /// anything has arrived from etcd or a peer, and at `next_deadline`. `Engine::set_time` of the
  /// front comes before it, and `Engine::settle` after. Throws `Unusable`.
  void run_turn(TimePoint now, storage::WallClock clock);
  /// Any call on a session may bring it forward.
  TimePoint next_deadline() const;

  /// Has the leader run a command for the operator, as soon as there is one.
  void submit(std::string line, std::string body = {}) {
    operator_commands_.add(std::move(line), std::move(body));
  }

  /// After the front's sessions have been wound up. The node leaves the cluster once they have
  /// their answers, and steps down if it leads. It needs turns until it `has_stopped`, which
  /// without a majority may be never.
  void begin_stop();
  bool has_stopped() const { return relay_.has_left() && !appender_; }

  /// The last two are for a handover: the old process, and the new one while it loads.
  enum class Standing : std::uint8_t {
    full,
    /// It steps down, and does not stand.
    follower,
    /// It keeps a copy of the queue, and that is all.
    standby,
  };
  void set_standing(Standing standing);
  /// Whether it neither leads nor stands, and has run the operator's commands.
  bool can_hand_over() const { return !appender_ && operator_commands_.all_answered(); }
  /// How far its copy has got, or nothing once that is up to date.
  std::optional<Sequence> loading_progress() const;
  Relay& relay() { return relay_; }

  ClusterStatus status() const override;

 private:
  // A follower has a reader. A candidate has an appender too, and a leader has no reader.
  void follow(TimePoint now, storage::WallClock clock);
  void campaign(TimePoint now);
  void lead(TimePoint now, storage::WallClock clock);

  void begin_reading(std::optional<StoredHead> known);
  Replica& begin_replica(Sequence floor);
  void retire_replica();
  TimePoint takeover_due() const;
  void stand(TimePoint now, storage::WallClock clock);

  /// The latest that is known, or null.
  const Head* head() const;
  NodeStatus own_status() const;
  std::unique_ptr<Link> dial(const Head& head);
  void run_relay(TimePoint now);
  void count_memory();

  Settings settings_;
  Engine& front_;
  Network& network_;
  Keys keys_;
  etcd::Client etcd_;
  TimePoint now_;
  /// So that followers seldom stand at the same moment.
  Duration stagger_;

  std::unique_ptr<Replica> replica_;
  /// Those that are being freed.
  std::deque<std::unique_ptr<Replica>> retired_;
  bool has_loaded_ = false;
  std::uint64_t counted_memory_ = 0;
  /// The last leader that a log line has named.
  LeaderId announced_{};

  /// The loopback link has something for the leader, or for the relay.
  bool leader_has_news_ = false;
  bool relay_has_news_ = false;

  std::optional<Reader> reader_;
  std::optional<Appender> appender_;
  /// See `Leader::Settings`.
  Duration clock_offset_{0};
  std::optional<Leader> leader_;

  Relay relay_;
  OperatorCommands operator_commands_{relay_};
  std::optional<TimePoint> stop_began_;
  Standing standing_ = Standing::full;
};

}  // namespace haricot::server::cluster
