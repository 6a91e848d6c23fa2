#include "client/stream.hpp"

#include <sys/socket.h>

#include <array>
#include <system_error>

#include <fmt/format.h>

#include "client/dial.hpp"
#include "client/errors.hpp"

namespace haricot::client {
namespace {

/// Bounds what is read during a send. Only the replies to one batch can be due then, and they are
/// smaller than this.
constexpr std::size_t max_read_ahead = 4 << 20;

}  // namespace

Stream::Stream(const Address& address, const ClientOptions& options)
    : name_(address.text), timeout_(options.reply_timeout) {
  if (address.transport == Address::Transport::tls) {
    tls_.emplace(address, options);
  }
  socket_ = dial(address, options.connect_timeout);
  try {
    shake_hands(after(options.connect_timeout));
  } catch (const Error&) {
    end_tls();
    throw;
  }
}

Stream::~Stream() {
  end_tls();
}

void Stream::end_tls() {
  if (tls_ && failure_.empty()) {
    tls_->close();
    const std::string farewell = tls_->take_output();
    ::send(descriptor(), farewell.data(), farewell.size(), MSG_NOSIGNAL);
  }
}

void Stream::shake_hands(Deadline deadline) {
  for (bool done = false; tls_ && !done;) {
    done = tls_->shake_hands();
    write(tls_->take_output());
    if (!done && (Clock::now() >= deadline || !wait_for(descriptor(), POLLIN, deadline))) {
      break_off("no answer in time; does it speak TLS on this port?");
      throw Timeout(Error::Kind::unreachable, handshake_failure());
    }
    if (!done && !read() && !failure_.empty()) {
      throw Error(Error::Kind::unreachable, handshake_failure());
    }
  }
}

std::string Stream::handshake_failure() const {
  return fmt::format("cannot connect to {}: in the TLS handshake, {}", name_, failure_);
}

void Stream::send(std::string_view bytes) {
  if (!tls_) {
    return write(bytes);
  }
  while (!bytes.empty() && failure_.empty()) {
    const std::string_view chunk = bytes.substr(0, chunk_size);
    tls_->encrypt(chunk);
    write(tls_->take_output());
    bytes.remove_prefix(chunk.size());
  }
}

void Stream::write(std::string_view wire) {
  Deadline deadline = after(timeout_);
  while (!wire.empty() && failure_.empty()) {
    const ssize_t sent = ::send(descriptor(), wire.data(), wire.size(), MSG_NOSIGNAL);
    const short events = input().size() < max_read_ahead ? POLLOUT | POLLIN : POLLOUT;
    if (sent >= 0) {
      wire.remove_prefix(static_cast<std::size_t>(sent));
      deadline = after(timeout_);
    } else if (errno != EAGAIN) {
      break_off(std::generic_category().message(errno));
    } else if (Clock::now() >= deadline || !wait_for(descriptor(), events, deadline)) {
      break_off("it has stopped reading");
    } else if ((events & POLLIN) != 0) {
      read();
    }
  }
}

bool Stream::receive(Deadline deadline) {
  const std::size_t had = input().size();
  do {
    if (failure_.empty() && !wait_for(descriptor(), POLLIN, deadline)) {
      return false;
    }
    if (!read() && !failure_.empty()) {
      throw Error(Error::Kind::connection_lost,
                  fmt::format("lost the connection to {}: {}", name_, failure_));
    }
    // A close_notify is bytes that bring no input, and the loss shows only in the next round.
  } while (input().size() == had && (!failure_.empty() || Clock::now() < deadline));
  return input().size() > had;
}

bool Stream::read() {
  std::array<char, chunk_size> chunk;
  const ssize_t size = ::recv(descriptor(), chunk.data(), chunk.size(), 0);
  if (size == 0) {
    break_off("the server closed it");
  } else if (size < 0 && errno != EAGAIN) {
    break_off(std::generic_category().message(errno));
  }
  if (size <= 0) {
    return false;
  }
  input_.erase(0, std::exchange(taken_, 0));
  if (input_.empty() && input_.capacity() > max_read_ahead) {
    input_.shrink_to_fit();
  }
  const std::string_view wire(chunk.data(), static_cast<std::size_t>(size));
  if (!tls_) {
    input_ += wire;
  } else if (!tls_->decrypt(wire, input_)) {
    // The server may wait for our close_notify before it closes its socket. The shutdown wakes
    // whoever polls ours.
    end_tls();
    ::shutdown(descriptor(), SHUT_RDWR);
    break_off("the server closed it");
  }
  return true;
}

void Stream::break_off(std::string_view cause) {
  if (failure_.empty()) {
    failure_ = cause;
  }
}

}  // namespace haricot::client
