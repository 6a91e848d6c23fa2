// haricot-floor: a server that keeps no queue and gives canned replies. It shows what the sockets
// alone cost, which no server on epoll can avoid. It knows only what the load generator sends.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "bench/canned_replies.hpp"
#include "bench/system_call.hpp"

namespace haricot::bench {
namespace {

Descriptor listen_on(const char* host, std::uint16_t port) {
  Descriptor socket(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  if (::inet_pton(AF_INET, host, &address.sin_addr) != 1) {
    throw std::runtime_error(std::string(host) + " is not an IPv4 address");
  }
  const int on = 1;
  checked(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  // Accepted sockets inherit it.
  checked(::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  checked(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "bind");
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

class Floor {
 public:
  explicit Floor(Descriptor listener) : listener_(std::move(listener)) {
    watch(listener_.get(), EPOLLIN);
  }

  [[noreturn]] void run() {
    std::array<epoll_event, 128> events{};
    for (;;) {
      const int ready = ::epoll_wait(epoll_.get(), events.data(), events.size(), -1);
      for (int index = 0; index < ready; ++index) {
        const epoll_event& event = events[static_cast<std::size_t>(index)];
        if (event.data.fd == listener_.get()) {
          accept();
        } else {
          serve(event.data.fd, event.events);
        }
      }
    }
  }

 private:
  // What a read has left unfinished: the start of a request, or the rest of a body to pass over.
  struct Client {
    std::string partial_request;
    std::size_t bytes_to_skip = 0;
  };

  void watch(int socket, std::uint32_t events) {
    epoll_event event{.events = events, .data = {.fd = socket}};
    checked(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket, &event), "epoll_ctl");
  }

  void accept() {
    const int socket = checked(::accept(listener_.get(), nullptr, nullptr), "accept");
    const auto index = static_cast<std::size_t>(socket);
    clients_.resize(std::max(clients_.size(), index + 1));
    clients_[index] = {};
    // Edge-triggered, or the next wait would poll each socket once more to find it empty.
    watch(socket, EPOLLIN | EPOLLRDHUP | EPOLLET);
  }

  void serve(int socket, std::uint32_t events) {
    // A read that leaves room in the buffer has emptied the socket.
    for (std::size_t size = buffer_.size(); size == buffer_.size();) {
      const ssize_t result = ::recv(socket, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      size = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
      Output output(socket);
      consume(clients_[static_cast<std::size_t>(socket)], {buffer_.data(), size}, output);
      output.flush();
    }
    if ((events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0) {
      ::close(socket);
    }
  }

  void consume(Client& client, std::string_view input, Output& output) {
    if (client.bytes_to_skip > input.size()) {
      client.bytes_to_skip -= input.size();
      return;
    }
    if (client.bytes_to_skip != 0) {
      input.remove_prefix(std::exchange(client.bytes_to_skip, 0));
      output.add(responder_.reply_to('p'));
    }
    if (!client.partial_request.empty()) {
      input = client.partial_request.append(input);
    }
    const std::size_t used = responder_.answer(input, output);
    if (used >= input.size()) {
      client.bytes_to_skip = used - input.size();
      client.partial_request.clear();
    } else {
      client.partial_request = std::string(input.substr(used));
    }
  }

  Descriptor listener_;
  Descriptor epoll_{checked(::epoll_create1(0), "epoll_create1")};
  Responder responder_;
  // By descriptor.
  std::vector<Client> clients_;
  // Room for the largest batch, which is 8 puts of 16 KiB.
  std::vector<char> buffer_ = std::vector<char>(256 << 10);
};

}  // namespace
}  // namespace haricot::bench

int main(int argc, char** argv) {
  using namespace std::string_view_literals;
  if (argc != 5 || argv[1] != "-l"sv || argv[3] != "-p"sv) {
    std::fputs("Usage: haricot-floor -l ADDRESS -p PORT\n", stderr);
    return 2;
  }
  try {
    const auto port = static_cast<std::uint16_t>(std::stoul(argv[4]));
    haricot::bench::Floor(haricot::bench::listen_on(argv[2], port)).run();
  } catch (const haricot::bench::Interrupted&) {
    return 130;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "haricot-floor: %s\n", error.what());
    return 1;
  }
}
