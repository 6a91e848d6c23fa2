#include "client/dial.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <memory>
#include <system_error>

#include <fmt/format.h>

#include "client/errors.hpp"

namespace haricot::client {
namespace {

// A reserve may wait for ever without traffic. With these, the kernel notices within a minute that
// the server's machine is gone.
constexpr int keepalive_idle_seconds = 30;
constexpr int keepalive_interval_seconds = 10;
constexpr int keepalive_probes = 3;

[[noreturn]] void give_up(const Address& address, std::string_view cause, bool timed_out = false) {
  const std::string message = fmt::format("cannot connect to {}: {}", address.text, cause);
  if (timed_out) {
    throw Timeout(Error::Kind::unreachable, message);
  }
  throw Error(Error::Kind::unreachable, message);
}

/// Returns 0 or an errno value.
int open_socket(Descriptor& socket, const sockaddr* target, socklen_t size, Deadline deadline) {
  const int number = ::socket(target->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (number < 0) {
    return errno;
  }
  socket = Descriptor(number);
  int error = ::connect(number, target, size) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    error = ETIMEDOUT;
    if (socklen_t length = sizeof error; wait_for(number, POLLOUT, deadline)) {
      ::getsockopt(number, SOL_SOCKET, SO_ERROR, &error, &length);
    }
  }
  return error;
}

void tune(const Descriptor& socket) {
  const auto set = [&](int level, int name, int value) {
    ::setsockopt(socket.get(), level, name, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, keepalive_idle_seconds);
  set(IPPROTO_TCP, TCP_KEEPINTVL, keepalive_interval_seconds);
  set(IPPROTO_TCP, TCP_KEEPCNT, keepalive_probes);
}

/// Returns 0 or an errno value. Where TCP would go on trying, a Unix socket that does not block
/// fails at once on a full backlog, and `poll` cannot wait for room. So this one blocks, with a
/// timeout.
int connect_blocking(const Descriptor& socket, const sockaddr_un& target, Deadline deadline) {
  using std::chrono::microseconds;
  int error = 0;
  do {
    // A timeout of 0 would mean none.
    const auto left =
        std::max(std::chrono::ceil<microseconds>(deadline - Clock::now()), microseconds(1));
    const timeval timeout{left.count() / std::micro::den, left.count() % std::micro::den};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    const auto* generic = reinterpret_cast<const sockaddr*>(&target);
    error = ::connect(socket.get(), generic, sizeof target) == 0 ? 0 : errno;
  } while (error == EINTR);
  return error;
}

Descriptor dial_path(const Address& address, std::chrono::milliseconds timeout) {
  sockaddr_un target{.sun_family = AF_UNIX};
  address.host.copy(target.sun_path, sizeof target.sun_path - 1);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (const int error = socket ? connect_blocking(socket, target, after(timeout)) : errno) {
    if (error == EAGAIN) {
      give_up(address, "timed out while its backlog of connections was full", true);
    }
    // `unix:/run/q.sock+q2:11300` looks like two nodes, and is one path.
    const bool may_be_list = error == ENOENT && address.host.find('+') != std::string::npos;
    give_up(address,
            std::generic_category().message(error) +
                (may_be_list ? " (among a cluster's nodes, a socket must come last)" : ""));
  }
  ::fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  return socket;
}

Descriptor dial_host(const Address& address, std::chrono::milliseconds timeout) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int error = ::getaddrinfo(address.host.c_str(), port.c_str(), &hints, &first)) {
    give_up(address, ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  int error = 0;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    Descriptor socket;
    error = open_socket(socket, each->ai_addr, each->ai_addrlen, after(timeout));
    if (error == 0) {
      tune(socket);
      return socket;
    }
  }
  // The kernel may tell of a machine that is down before the time limit does.
  give_up(address, std::generic_category().message(error),
          error == ETIMEDOUT || error == EHOSTUNREACH);
}

}  // namespace

Descriptor dial(const Address& address, std::chrono::milliseconds timeout) {
  return address.transport == Address::Transport::unix_socket ? dial_path(address, timeout)
                                                              : dial_host(address, timeout);
}

}  // namespace haricot::client
