#include "tests/cluster/faults/socket_link.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace haricot::test {

SocketLink::SocketLink(std::uint16_t port, SocketLink** self)
    : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)), self_(self) {
  *self_ = this;
  const int on = 1;
  ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    note_error();
  }
}

SocketLink::~SocketLink() {
  *self_ = nullptr;
  ::close(socket_);
}

void SocketLink::send(std::string bytes) {
  output_ += bytes;
  write();
}

pollfd SocketLink::interest() const {
  return {socket_, static_cast<short>(POLLIN | (output_.empty() ? 0 : POLLOUT))};
}

void SocketLink::exchange() {
  std::array<char, 64 * 1024> buffer;
  const ssize_t size = ::recv(socket_, buffer.data(), buffer.size(), 0);
  if (size > 0) {
    input.append(buffer.data(), static_cast<std::size_t>(size));
  } else if (size == 0) {
    ended = "End of file";
  } else {
    note_error();
  }
  write();
}

// A failure shows in the next read, after any replies that came before it.
void SocketLink::write() {
  if (!output_.empty()) {
    const ssize_t size = ::send(socket_, output_.data(), output_.size(), MSG_NOSIGNAL);
    output_.erase(0, size > 0 ? static_cast<std::size_t>(size) : 0);
  }
}

void SocketLink::note_error() {
  if (errno != EAGAIN && errno != EINPROGRESS) {
    ended = std::strerror(errno);
  }
}

}  // namespace haricot::test
