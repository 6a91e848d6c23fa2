#include "tests/cluster/simulator/simulated_load.hpp"

namespace haricot::test {

void SimulatedLoad::poke() {
  while (seats_.size() < load_.clients.size()) {
    Seat& seat = seats_.emplace_back(Seat{*load_.clients[seats_.size()]});
    seat.owner->wake = [this, &seat] { wake_at(seat, cluster_.now() + 1us); };
  }
  for (Seat& seat : seats_) {
    seat.owner->wake();
  }
}

void SimulatedLoad::rush(Time length) {
  const Time usual = std::exchange(load_.stage.pace, 2ms);
  std::ranges::for_each(load_.clients, &Client::hurry);
  poke();
  cluster_.run_for(length);
  load_.stage.pace = usual;
}

void SimulatedLoad::wake_at(Seat& seat, Time time) {
  if (time >= seat.next_turn) {
    return;
  }
  seat.next_turn = time;
  cluster_.timeline.at(time, [this, &seat, time] {
    if (seat.next_turn == time) {
      seat.next_turn = forever;
      const auto dial = [&] {
        return cluster_.dial(cluster_.node(seat.client.node()), seat.owner);
      };
      wake_at(seat, seat.client.step(time, dial));
    }
  });
}

}  // namespace haricot::test
