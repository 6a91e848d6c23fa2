#include "server/net/tcp_state.hpp"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>

namespace haricot::server {

std::optional<TcpState> tcp_state(int descriptor) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  int outstanding = 0;
  if (::getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 ||
      ::ioctl(descriptor, SIOCOUTQ, &outstanding) != 0) {
    return std::nullopt;
  }
  const std::uint32_t silence = std::min(info.tcpi_last_ack_recv, info.tcpi_last_data_recv);
  const bool data_unanswered = info.tcpi_unacked > 0 && info.tcpi_last_data_sent < silence;
  // A closed window is probed as seldom as once in two minutes, and one probe may simply be lost.
  const bool probes_unanswered = info.tcpi_probes >= 2;
  return TcpState{info.tcpi_bytes_acked, static_cast<std::uint64_t>(outstanding),
                  std::chrono::milliseconds(silence), data_unanswered || probes_unanswered};
}

}  // namespace haricot::server
