#include "server/net/keepalive.hpp"

#include <netinet/tcp.h>

#include <boost/asio/post.hpp>

#include "server/net/tcp_state.hpp"

namespace haricot::server {
namespace {

/// About so many must be lost in a row before a live peer is taken for gone.
constexpr int probes_wanted = 6;

/// A peer that has been silent for twice the time must fail two checks before the third is over.
constexpr int rounds_per_time = 4;
constexpr int checks_per_turn = 256;

}  // namespace

void enable_probes(int descriptor, std::chrono::seconds time) {
  if (const int seconds = static_cast<int>(time.count()); seconds > 0) {
    const int interval = std::max(seconds / probes_wanted, 1);
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, seconds / interval);
  }
  set_socket_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
}

Keepalive::Keepalive(asio::io_context& io, std::chrono::seconds time)
    : time_(time), timer_(io.get_executor()) {}

void Keepalive::track(PeerSocket& socket) {
  if (time_.count() == 0) {
    return;
  }
  if (!active_) {
    await_round();
  }
  next_round_.push_back(socket);
}

void Keepalive::await_round() {
  timer_.expires_after(time_ / rounds_per_time);
  timer_.async_wait([this](const ErrorCode& error) {
    if (!error) {
      this_round_.swap(next_round_);
      check_some();
    }
  });
  active_ = true;
}

void Keepalive::check_some() {
  for (int i = 0; i < checks_per_turn && !this_round_.empty(); ++i) {
    PeerSocket& socket = this_round_.front();
    this_round_.pop_front();
    check(socket);
  }
  if (!this_round_.empty()) {
    asio::post(timer_.get_executor(), [this] { check_some(); });
  } else if (!next_round_.empty()) {
    await_round();
  } else {
    active_ = false;
  }
}

// One check is not enough: it may fall between a packet and its answer.
void Keepalive::check(PeerSocket& socket) {
  const TcpState state = tcp_state(socket.native_handle()).value_or(TcpState());
  const bool seems_gone = state.outstanding > 0 && state.owes_answer && state.silence >= 2 * time_;
  if (std::exchange(socket.seemed_gone_, seems_gone) && seems_gone) {
    ErrorCode ignored;
    // Else the kernel would go on sending after the close.
    socket.set_option(Socket::linger(true, 0), ignored);
    socket.shutdown(Socket::shutdown_both, ignored);
  } else if (state.outstanding > 0) {
    next_round_.push_back(socket);
  }
}

}  // namespace haricot::server
