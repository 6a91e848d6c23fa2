// For a client that waits for a job with so much pipelined behind its `reserve` that it is no
// longer read from. Few ever do, so a connection makes this only then.
#pragma once

#include "server/net/socket.hpp"
#include "storage/time.hpp"

namespace haricot::server {

class UnreadWait {
 public:
  /// It must go before the socket closes.
  explicit UnreadWait(Socket& socket) : socket_(socket) {}

  /// For each such wait. They do nothing if it has begun, or ended, already.
  void begin(storage::TimePoint now) { since_ = std::min(since_, now); }
  void end();

  /// At the close: the client got none of the jobs that it was dealt after this. It may be `never`.
  storage::TimePoint unreached_after();

 private:
  /// A close can hide behind input that even the kernel has no room for, and then shows only when
  /// a reply is answered with a reset. So a client that waited while it was not read from may have
  /// been dealt jobs that it never got.
  struct Doubt {
    storage::TimePoint since = storage::never;
    /// The bytes written before the wait ended. If more are acknowledged, the client was there.
    std::uint64_t written = 0;
  };

  Socket& socket_;
  /// Of the present wait.
  storage::TimePoint since_ = storage::never;
  Doubt doubt_;
};

}  // namespace haricot::server
