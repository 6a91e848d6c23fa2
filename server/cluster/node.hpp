// One node of a cluster, without its sockets. It relays its clients to the leader, keeps a copy of
// the queue, and leads when its turn comes. Time is passed in, so a simulator can run several.
#pragma once

#include "server/cluster/etcd/etcd.hpp"
#include "server/cluster/log/unusable.hpp"
#include "server/cluster/relay/link.hpp"
#include "server/engine/engine.hpp"

namespace haricot::server::cluster {

class Node final {
 public:
  struct Settings {
    std::string cluster;
    std::string node;
    /// How long a command waits while there is no leader.
    storage::Millis timeout{10'000};
    /// Gives random bits, for ids, challenges and the cluster's secret.
    std::function<std::uint64_t()> random;
  };

  /// `front` has an empty queue, and serves this node's connections. From here on it passes their
  /// requests to this node, which must outlast them.
  Node(Settings settings, Engine& front, etcd::Members& members, Network& network);
  ~Node();

  /// Takes in all that has arrived, and does a slice of what is due. It is to be called after
  /// anything has arrived from etcd or a peer, and at `next_deadline`. `Engine::set_time` of the
  /// front comes before it, and `Engine::settle` after. Throws `Unusable`.
  void run_turn(storage::TimePoint now, storage::WallClock clock);
  /// Any call on a session may bring it forward.
  storage::TimePoint next_deadline() const;

  /// Has the leader run a command for the operator, as soon as there is one.
  void submit(std::string line);

  /// After the front's sessions have been wound up. The node leaves the cluster once they have
  /// their answers, and steps down if it leads. It needs turns until it `has_stopped`, which
  /// without a majority may be never.
  void begin_stop();
  bool has_stopped() const;

  ClusterStatus status() const;
};

}  // namespace haricot::server::cluster
