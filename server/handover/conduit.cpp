#include "server/handover/conduit.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace haricot::server::handover {
namespace {

/// The kernel's `SCM_MAX_FD`.
constexpr std::size_t descriptors_per_message = 253;

constexpr std::size_t read_size = 256 * 1024;
/// Copying this much takes well under a millisecond.
constexpr std::size_t bytes_per_send = 1U << 20;

/// A message with room for descriptors.
struct Envelope {
  Envelope(const char* bytes, std::size_t size) : piece{const_cast<char*>(bytes), size} {}
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  iovec piece;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(descriptors_per_message * sizeof(int))> control{};
  msghdr header{.msg_iov = &piece,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

bool must_try_again() {
  return errno == EAGAIN || errno == EINTR;
}

void throw_unless_peer_is_gone() {
  if (errno != EPIPE && errno != ECONNRESET) {
    throw Failure(std::string("the socket between the processes failed: ") + std::strerror(errno));
  }
}

}  // namespace

Conduit::Conduit(int descriptor) : descriptor_(descriptor), buffer_(read_size) {}

Conduit::~Conduit() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

int Conduit::release() {
  buffer_ = std::vector<char>();
  return std::exchange(descriptor_, -1);
}

void Conduit::send() {
  for (std::size_t done = 0; !outgoing_.empty() && done < bytes_per_send;) {
    const std::string_view bytes = outgoing_.front().substr(0, bytes_per_send);
    const ssize_t sent =
        ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      outgoing_.consume(static_cast<std::size_t>(sent));
      done += static_cast<std::size_t>(sent);
    } else if (must_try_again()) {
      return;
    } else {
      throw_unless_peer_is_gone();
      outgoing_.clear();
      has_dropped_output_ = true;
    }
  }
}

// Descriptors cannot travel without bytes, so each batch rides on an empty frame.
bool Conduit::send_descriptors(std::span<const int> descriptors, storage::Millis patience) {
  binlog::FrameQueue carrier;
  carrier.add(kind::descriptors);
  while (!descriptors.empty()) {
    const auto batch = descriptors.first(std::min(descriptors.size(), descriptors_per_message));
    send();
    if (outgoing_.empty() && try_to_send(batch, carrier.front())) {
      descriptors = descriptors.subspan(batch.size());
    } else if (!await_room(patience)) {
      return false;
    }
  }
  return true;
}

bool Conduit::try_to_send(std::span<const int> descriptors, std::string_view bytes) const {
  Envelope envelope(bytes.data(), bytes.size());
  envelope.header.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  if (::sendmsg(descriptor_, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
    if (must_try_again()) {
      return false;
    }
    throw_unless_peer_is_gone();
  }
  return true;
}

std::optional<Frame> Conduit::receive() {
  std::optional<Frame> frame = reader_.read(unread_);
  if (!frame && read()) {
    frame = reader_.read(unread_);
  }
  if (reader_.has_failed()) {
    throw Failure("a frame from the other process is too large");
  }
  return frame;
}

bool Conduit::read() {
  Envelope envelope(buffer_.data(), buffer_.size());
  const ssize_t size = ::recvmsg(descriptor_, &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0 && must_try_again()) {
    return false;
  }
  if (size < 0) {
    throw_unless_peer_is_gone();
  }
  has_ended_ = size <= 0;
  if (has_ended_) {
    return false;
  }
  if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) {
    throw Failure("the limit of open files leaves no room for the connections");
  }
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    const std::size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    descriptors_.resize(descriptors_.size() + count);
    std::memcpy(std::span(descriptors_).last(count).data(), CMSG_DATA(rights), count * sizeof(int));
  }
  unread_ = {buffer_.data(), static_cast<std::size_t>(size)};
  return true;
}

bool Conduit::wait(storage::Millis patience) const {
  return !unread_.empty() || await(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT, patience);
}

bool Conduit::await_room(storage::Millis patience) const {
  return await(POLLOUT, patience);
}

// A signal ends the wait early, and the caller just tries again.
bool Conduit::await(short events, storage::Millis patience) const {
  pollfd wanted{descriptor_, events, 0};
  return ::poll(&wanted, 1, static_cast<int>(patience.count())) != 0;
}

}  // namespace haricot::server::handover
