#include "tests/cluster/model/route.hpp"

#include <utility>

namespace haricot::test {
namespace {

/// Linux's shortest.
constexpr Time retransmission_timeout = 200ms;

}  // namespace

// Each delivery takes the oldest in transit, so a quick one cannot change the order.
void Circuit::send(std::size_t from, Timeline::Event arrive) {
  if (!is_reset_) {
    in_transit_.at(from).push_back(std::move(arrive));
    route_.timeline_.after(route_.travel_time(),
                           [self = shared_from_this(), from] { self->deliver(from); });
  }
}

void Circuit::deliver(std::size_t from) {
  if (is_reset_) {
    return;
  }
  if (route_.state_ == Route::State::silent) {
    route_.held_.emplace_back([self = shared_from_this(), from] { self->deliver(from); });
    return;
  }
  const Timeline::Event arrive = std::move(in_transit_[from].front());
  in_transit_[from].pop_front();
  arrive();
}

void Circuit::reset() {
  if (!std::exchange(is_reset_, true)) {
    in_transit_ = {};
    route_.timeline_.after(route_.travel_time(), std::move(on_reset_));
  }
}

void Route::set(State state) {
  state_ = state;
  if (state == State::rejecting) {
    reset_connections();
  }
  for (Timeline::Event& delivery : std::exchange(held_, {})) {
    timeline_.after(0ms, retransmission_timeout, std::move(delivery));
  }
}

void Route::reset_connections() {
  for (const auto& each : std::exchange(circuits_, {})) {
    if (const auto circuit = each.lock()) {
      circuit->reset();
    }
  }
}

std::shared_ptr<Circuit> Route::connect(Timeline::Event on_reset) {
  auto circuit = std::make_shared<Circuit>(*this, std::move(on_reset));
  std::erase_if(circuits_, [](const auto& each) { return each.expired(); });
  circuits_.push_back(circuit);
  if (state_ == State::rejecting) {
    circuit->reset();
  }
  return circuit;
}

Time Route::travel_time() {
  const Time usual = between(timeline_.dice, latency / 10, latency);
  return timeline_.happens(loss_odds) ? usual + retransmission_timeout : usual;
}

}  // namespace haricot::test
