#include "server/net/peer_socket.hpp"

#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "server/net/keepalive.hpp"

namespace haricot::server {

PeerSocket::PeerSocket(Socket socket, Keepalive* keepalive)
    : Socket(std::move(socket)), keepalive_(keepalive) {
  non_blocking(true);
}

ssize_t PeerSocket::receive_now(asio::mutable_buffer room) {
  const ssize_t size =
      ::syscall(SYS_recvfrom, native_handle(), room.data(), room.size(), 0, nullptr, nullptr);
  return size < 0 ? -errno : size;
}

ssize_t PeerSocket::send_now(std::string_view bytes) {
  note_write();
  const ssize_t size =
      ::syscall(SYS_sendto, native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL, nullptr, 0);
  return size < 0 ? -errno : size;
}

void PeerSocket::acknowledge_now() {
  if (keepalive_ != nullptr) {
    set_socket_option(native_handle(), IPPROTO_TCP, TCP_QUICKACK, 1);
  }
}

void PeerSocket::close_gently() {
  constexpr std::size_t most = 16U << 20;
  std::array<char, 64 * 1024> dropped;
  ErrorCode error;
  for (std::size_t done = 0; !error && done < most && available(error) > 0;) {
    done += read_some(asio::buffer(dropped), error);
  }
  keepalive_hook_.unlink();
  close(error);
}

void PeerSocket::ask_for_checks() {
  keepalive_->track(*this);
}

}  // namespace haricot::server
