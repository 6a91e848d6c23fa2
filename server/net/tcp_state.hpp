// What the kernel knows of how a TCP connection's output is getting on.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace haricot::server {

struct TcpState {
  /// Bytes that the peer has acknowledged since the connection began.
  std::uint64_t acknowledged = 0;
  /// Bytes that have been written, and are not among those.
  std::uint64_t outstanding = 0;
  /// Since data or an acknowledgement last came.
  std::chrono::milliseconds silence{};
  /// Whether the kernel has in that time sent something that a live peer would have answered.
  bool owes_answer = false;
};

/// Empty for a socket that is not TCP. It still works after the peer has reset the connection.
std::optional<TcpState> tcp_state(int descriptor);

}  // namespace haricot::server
