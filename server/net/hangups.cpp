#include "server/net/hangups.hpp"

#include <sys/epoll.h>

#include <cstring>

namespace haricot::server {
namespace {

constexpr int hangups_per_turn = 64;

int make_epoll_set() {
  const int set = ::epoll_create1(EPOLL_CLOEXEC);
  if (set < 0) {
    throw std::runtime_error(std::string("cannot make an epoll set: ") + std::strerror(errno));
  }
  return set;
}

}  // namespace

Hangups::Hangups(asio::io_context& io) : set_(io.get_executor(), make_epoll_set()) {
  await();
}

bool Hangups::watch(Socket& socket, Watcher& watcher) {
  epoll_event event{EPOLLRDHUP | EPOLLONESHOT, {.ptr = &watcher}};
  return ::epoll_ctl(set_.native_handle(), EPOLL_CTL_ADD, socket.native_handle(), &event) == 0;
}

void Hangups::forget(Socket& socket) {
  ::epoll_ctl(set_.native_handle(), EPOLL_CTL_DEL, socket.native_handle(), nullptr);
}

void Hangups::await() {
  set_.async_wait(asio::posix::descriptor_base::wait_read, [this](const ErrorCode& error) {
    if (!error) {
      report_some();
      await();
    }
  });
}

// They are fetched one at a time, because telling one watcher may end another.
void Hangups::report_some() {
  epoll_event event{};
  for (int i = 0; i < hangups_per_turn && ::epoll_wait(set_.native_handle(), &event, 1, 0) == 1;
       ++i) {
    static_cast<Watcher*>(event.data.ptr)->hung_up();
  }
}

}  // namespace haricot::server
