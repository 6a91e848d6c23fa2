#include "bench/connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <stdexcept>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

Descriptor tcp_socket() {
  return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                            "cannot open a socket (see ulimit -Hn, or lower --scale)"));
}

sockaddr_in loopback(Port port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <typename Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  checked(::setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

[[noreturn]] void unexpected(std::string_view wanted, std::string_view got) {
  throw std::runtime_error(fmt::format("expected '{}' but got '{:.80}'", wanted, got));
}

std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || (parsed.ptr != end && *parsed.ptr != ' ')) {
    unexpected("a number", text);
  }
  return number;
}

}  // namespace

Port free_port() {
  const Descriptor socket = tcp_socket();
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  checked(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

void Reply::expect(std::string_view whole_line) const {
  if (line != whole_line) {
    unexpected(whole_line, line);
  }
}

std::uint64_t Reply::number_after(std::string_view prefix) const {
  if (!line.starts_with(prefix)) {
    unexpected(prefix, line);
  }
  return leading_number(line.substr(prefix.size()));
}

std::string_view Reply::text(std::string_view key) const {
  const std::string label = fmt::format("\n{}: ", key);
  const std::size_t found = body.find(label);
  if (found == std::string_view::npos) {
    unexpected(fmt::format("OK, with {}", key), line);
  }
  std::string_view value = body.substr(found + label.size());
  value = value.substr(0, value.find('\n'));
  return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
}

std::uint64_t Reply::count(std::string_view key) const {
  return leading_number(text(key));
}

void Reply::expect_count(std::string_view key, std::uint64_t wanted) const {
  if (count(key) != wanted) {
    throw std::runtime_error(fmt::format("{} is {}, not {}", key, count(key), wanted));
  }
}

Connection::Connection(Port port) : socket_(tcp_socket()), input_(1024) {
  const timeval patience{.tv_sec = patience_seconds};
  set_option(socket_, SOL_SOCKET, SO_RCVTIMEO, patience);
  set_option(socket_, SOL_SOCKET, SO_SNDTIMEO, patience);
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  // Closing with a reset keeps rounds of thousands of connections from using up the local ports.
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  const sockaddr_in address = loopback(port);
  checked(::connect(descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "cannot connect to the server");
}

// Blocking is safe: no batch has both large requests and large replies, so the server keeps
// reading.
void Connection::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = checked(::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL),
                                 "cannot write to the server");
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

bool Connection::read(int flags) {
  // A buffer that was filled doubles, until a whole batch of replies takes one system call.
  constexpr std::size_t largest_read = 256 << 10;
  if (filled_ == input_.size() && (taken_ == 0 || input_.size() < largest_read)) {
    input_.resize(2 * input_.size());
  }
  if (taken_ != 0) {
    std::memmove(input_.data(), input_.data() + taken_, filled_ - taken_);
    filled_ -= std::exchange(taken_, 0);
  }
  const ssize_t size = ::recv(descriptor(), &input_[filled_], input_.size() - filled_, flags);
  if (size < 0 && errno == EAGAIN) {
    return false;
  }
  if (checked(size, "cannot read from the server") == 0) {
    throw std::runtime_error("the server closed a connection");
  }
  filled_ += static_cast<std::size_t>(size);
  return true;
}

void Connection::receive() {
  if (!read(0)) {
    throw std::runtime_error("the server stopped answering");
  }
}

std::optional<Reply> Connection::take() {
  const std::string_view input(input_.data() + taken_, filled_ - taken_);
  const std::size_t line_feed = input.find('\n');
  if (line_feed == std::string_view::npos) {
    return std::nullopt;
  }
  std::size_t size = line_feed + 1;
  Reply reply{.line = input.substr(0, line_feed - 1)};
  if (reply.line.starts_with("RESERVED ") || reply.line.starts_with("OK ")) {
    const std::size_t body_size = leading_number(reply.line.substr(reply.line.rfind(' ') + 1));
    reply.body = input.substr(size, body_size);
    size += body_size + 2;
    if (input.size() < size) {
      return std::nullopt;
    }
  }
  if (line_feed == 0 || input[line_feed - 1] != '\r' || input.substr(size - 2, 2) != "\r\n") {
    unexpected("a reply that ends in CRLF", reply.line);
  }
  taken_ += size;
  return reply;
}

std::optional<Reply> Connection::poll() {
  read(MSG_DONTWAIT);
  return take();
}

Reply Connection::await() {
  for (;;) {
    if (const auto reply = take()) {
      return *reply;
    }
    receive();
  }
}

Reply Connection::call(std::string_view command) {
  send(fmt::format("{}\r\n", command));
  return await();
}

void Connection::hang_up() const {
  checked(::shutdown(descriptor(), SHUT_WR), "shutdown");
  char byte = 0;
  if (checked(::recv(descriptor(), &byte, 1, 0), "the server did not close a connection") != 0) {
    throw std::runtime_error("the server sent a reply unasked");
  }
}

void Connection::repeat(std::size_t count, const std::function<std::string(std::size_t)>& request,
                        std::initializer_list<std::string_view> expected) {
  constexpr std::size_t depth = 256;
  for (std::size_t first = 0; first < count; first += depth) {
    const std::size_t end = std::min(first + depth, count);
    std::string batch;
    for (std::size_t index = first; index < end; ++index) {
      batch += request(index);
    }
    send(batch);
    for (std::size_t index = 0; index < (end - first) * expected.size(); ++index) {
      const std::string_view word = std::data(expected)[index % expected.size()];
      if (const Reply reply = await(); !reply.line.starts_with(word)) {
        unexpected(word, reply.line);
      }
    }
  }
}

}  // namespace haricot::bench
