// A wait for a socket's input that costs no system call and no allocation.
//
// Asio's epoll set is edge-triggered. Its own waits cannot know whether an edge has passed
// unheeded, so each begins with an `epoll_ctl` or a read, which is a tenth of what a command costs.
// A connection that has just emptied its socket does know. Asio has no public way to say so, and
// so this puts an operation of its own in Asio's reactor. Should a later Boost change what it
// relies on, `tests/e2e/test_busy_connections.py` fails.
#pragma once

#include <boost/asio/detail/reactor.hpp>
#include <boost/asio/detail/reactor_op.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>

#include "server/net/peer_socket.hpp"

namespace haricot::server {

using AsioReactor = asio::detail::reactor;

/// What is known of a socket's input as a wait begins.
enum class Input : std::uint8_t {
  /// There may be some already.
  unknown,
  /// All that had come has been read, since the reactor last looked for events.
  exhausted,
};

/// `Owner` derives from it, and counts references as `boost::intrusive_ptr` wants. Its
/// `input_wait_ended` is called when there may be input, and when the wait has been cancelled.
template <class Owner>
class InputWait : private asio::detail::reactor_op {
 public:
  InputWait() : reactor_op(ErrorCode(), is_over, complete) {}

  /// It does nothing if a wait is under way. The owner lives until the wait has ended.
  void wait_for_input(AsioReactor& reactor, PeerSocket& socket, Input input) {
    if (stage_ != Stage::idle) {
      return;
    }
    intrusive_ptr_add_ref(static_cast<Owner*>(this));
    stage_ = Stage::starting;
    // An operation that may be tried at once is queued with no `epoll_ctl` if that try fails.
    const bool may_try_at_once = input == Input::exhausted;
    reactor.start_op(AsioReactor::read_op, socket.native_handle(), socket.reactor_data(), this,
                     /*is_continuation=*/true, may_try_at_once);
    stage_ = Stage::waiting;
  }

 private:
  enum class Stage : std::uint8_t { idle, starting, waiting };

  /// It fails Asio's first try on purpose, without reading. Any later call follows an edge.
  static status is_over(reactor_op* operation) {
    return static_cast<InputWait*>(operation)->stage_ == Stage::starting ? not_done : done;
  }

  /// `scheduler` is null when the `io_context` is being destroyed.
  static void complete(void* scheduler, asio::detail::operation* operation,
                       const ErrorCode& /*error*/, std::size_t /*bytes*/) {
    auto* wait = static_cast<InputWait*>(operation);
    const boost::intrusive_ptr<Owner> owner(static_cast<Owner*>(wait), /*add_ref=*/false);
    wait->stage_ = Stage::idle;
    if (scheduler != nullptr) {
      owner->input_wait_ended();
    }
  }

  Stage stage_ = Stage::idle;
};

}  // namespace haricot::server
