// One end of the socket pair between the two processes. It carries frames both ways, and open
// descriptors.
#pragma once

#include <vector>

#include "server/handover/state/messages.hpp"

namespace haricot::server::handover {

/// Only `wait`, `await_room` and `send_descriptors` block. If the other process has gone, what is
/// sent is dropped, so that its last words can still be read.
class Conduit {
 public:
  /// It owns the descriptor.
  explicit Conduit(int descriptor);
  Conduit(const Conduit&) = delete;
  Conduit& operator=(const Conduit&) = delete;
  ~Conduit();

  int descriptor() const { return descriptor_; }
  /// The caller then owns it, and the conduit is of no more use.
  int release();

  binlog::FrameQueue& outgoing() { return outgoing_; }
  /// Sends as much of that as the socket takes, up to a turn's share.
  void send();
  /// Sends these ahead of all that is added later. False if it has had to wait longer than
  /// `patience` at a time.
  bool send_descriptors(std::span<const int> descriptors, storage::Millis patience);
  bool has_dropped_output() const { return has_dropped_output_; }

  /// Nothing if no whole frame has come. It is good until the next call.
  std::optional<Frame> receive();
  /// Whether `receive` would have to read the socket again.
  bool has_given_all_it_read() const { return unread_.empty(); }
  storage::SharedBody take_body() { return reader_.take_body(); }
  /// All that have come so far, in order. The caller owns them.
  std::vector<int> take_descriptors() { return std::exchange(descriptors_, {}); }
  /// The other process has closed its end, and `receive` has given all.
  bool has_ended() const { return has_ended_; }

  /// Until there is something to receive, or room for what is outgoing. False after `patience`.
  bool wait(storage::Millis patience) const;
  bool await_room(storage::Millis patience) const;

 private:
  bool try_to_send(std::span<const int> descriptors, std::string_view bytes) const;
  bool await(short events, storage::Millis patience) const;
  bool read();

  int descriptor_;
  binlog::FrameQueue outgoing_;
  bool has_dropped_output_ = false;

  binlog::FrameReader reader_{UINT32_MAX, binlog::max_body_size};
  std::vector<char> buffer_;
  /// What the reader has yet to take of the buffer.
  std::string_view unread_;
  std::vector<int> descriptors_;
  bool has_ended_ = false;
};

}  // namespace haricot::server::handover
