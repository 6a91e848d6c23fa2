// The way between two processes, and the connections over it. As with TCP, what is sent arrives in
// order, however late, unless the connection is reset.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "tests/cluster/model/timeline.hpp"

namespace haricot::test {

/// One life of a process, as its sockets see it.
struct SocketOwner {
  /// Something has arrived for it.
  std::function<void()> wake = [] {};
  /// It is being killed, so nothing more that it sends may leave.
  bool killed = false;
};

class Route;

class Circuit : public std::enable_shared_from_this<Circuit> {
 public:
  Circuit(Route& route, Timeline::Event on_reset) : route_(route), on_reset_(std::move(on_reset)) {}

  /// `arrive` runs at the other end. The end that connected is 0, and the other is 1.
  void send(std::size_t from, Timeline::Event arrive);
  /// Drops all that is on its way.
  void reset();

 private:
  void deliver(std::size_t from);

  Route& route_;
  Timeline::Event on_reset_;
  std::array<std::deque<Timeline::Event>, 2> in_transit_;
  bool is_reset_ = false;
};

class Route {
 public:
  enum class State : std::uint8_t {
    open,
    /// Nothing arrives until it is open again, and neither end is told.
    silent,
    /// Connections are reset, and new ones refused.
    rejecting,
  };

  explicit Route(Timeline& timeline) : timeline_(timeline) {}

  State state() const { return state_; }
  void set(State state);
  /// New connections can be made at once.
  void reset_connections();

  std::shared_ptr<Circuit> connect(Timeline::Event on_reset);

  /// The longest that a packet usually takes.
  Time latency = 300us;
  /// One packet in so many is lost and sent again. 0 is none.
  std::uint64_t loss_odds = 0;

 private:
  friend class Circuit;

  Time travel_time();

  Timeline& timeline_;
  State state_ = State::open;
  std::vector<std::weak_ptr<Circuit>> circuits_;
  /// Deliveries that wait for the silence to end.
  std::vector<Timeline::Event> held_;
};

}  // namespace haricot::test
