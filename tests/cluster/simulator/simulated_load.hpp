// Gives the clients of a `Load` their connections and their turns, on virtual time.
#pragma once

#include "tests/cluster/load/load.hpp"
#include "tests/cluster/model/simulated_cluster.hpp"

namespace haricot::test {

class SimulatedLoad {
 public:
  SimulatedLoad(SimulatedCluster& cluster, Load& load) : cluster_(cluster), load_(load) {}

  /// Gives each client a turn now. That starts those that are new.
  void poke();
  /// For this long the clients hardly rest, so that a fault finds many requests in flight.
  void rush(Time length);

 private:
  struct Seat {
    Client& client;
    std::shared_ptr<SocketOwner> owner = std::make_shared<SocketOwner>();
    Time next_turn = forever;
  };

  void wake_at(Seat& seat, Time time);

  SimulatedCluster& cluster_;
  Load& load_;
  std::deque<Seat> seats_;
};

}  // namespace haricot::test
