// Finds the TCP peers that have vanished. The kernel probes a quiet connection by itself, but not
// one with output that is unacknowledged: that it sends again for a quarter of an hour. So a socket
// that has written is checked here until all of it has been acknowledged.
//
// TCP_USER_TIMEOUT would not do, since it also drops a live client whose window stays closed.
#pragma once

#include "server/net/peer_socket.hpp"

namespace haricot::server {

/// Has the kernel probe after `time` of silence, and give up after as long again. With 0 the
/// system's settings hold. The sockets that a listener accepts take this from it.
void enable_probes(int descriptor, std::chrono::seconds time);

class Keepalive {
 public:
  /// A peer is dropped within three times `time` of its last sign of life. With 0 none is checked.
  Keepalive(asio::io_context& io, std::chrono::seconds time);

  /// A dropped socket stays open, and its owner sees it end as after a reset.
  void track(PeerSocket& socket);

 private:
  using Sockets = storage::List<PeerSocket, &PeerSocket::keepalive_hook_>;

  void await_round();
  void check_some();
  void check(PeerSocket& socket);

  std::chrono::milliseconds time_;
  Timer timer_;
  /// Whether a round is awaited or under way.
  bool active_ = false;
  Sockets this_round_;
  Sockets next_round_;
};

}  // namespace haricot::server
