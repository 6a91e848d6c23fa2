#include "server/net/unread_wait.hpp"

#include <utility>

#include "server/net/tcp_state.hpp"

namespace haricot::server {

void UnreadWait::end() {
  const storage::TimePoint since = std::exchange(since_, storage::never);
  if (since == storage::never) {
    return;
  }
  const std::optional<TcpState> state = tcp_state(socket_.native_handle());
  if (state && (doubt_.since == storage::never || state->acknowledged > doubt_.written)) {
    doubt_ = {since, state->acknowledged + state->outstanding};
  }
}

storage::TimePoint UnreadWait::unreached_after() {
  end();
  const std::optional<TcpState> state = tcp_state(socket_.native_handle());
  return state && state->acknowledged <= doubt_.written ? doubt_.since : storage::never;
}

}  // namespace haricot::server
