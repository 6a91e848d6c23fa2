// Tells when the wall clock has been set, or the machine has woken from sleep. All other timers are
// on the monotonic clock, so an idle server would sleep through a time that a step has brought
// near.
#pragma once

#include <functional>

#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include "server/net/socket.hpp"

namespace haricot::server {

class ClockSteps {
 public:
  /// Several steps may give one call of `stepped`.
  ClockSteps(asio::io_context& io, std::function<void()> stepped);

 private:
  void await();

  asio::posix::basic_stream_descriptor<Executor> timer_;
  std::function<void()> stepped_;
};

}  // namespace haricot::server
