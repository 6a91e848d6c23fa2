#include "client/command/work/relay.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "client/text.hpp"

namespace haricot::command {
namespace {

/// A pipe's usual capacity. A line that grows past this is passed on without waiting for its end.
constexpr std::size_t chunk_size = 64 << 10;
/// Enough for a stack trace, and well within the error text that the server keeps.
constexpr std::size_t tail_size = 4 << 10;
/// Enough to empty a pipe of 1 MiB, Linux's usual maximum. There must be a limit, because a process
/// that has left the child's group could write for ever.
constexpr int max_final_reads = 16;

}  // namespace

void write_fully(int target, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(target, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      client::wait_for(target, POLLOUT, client::never);
    } else {
      return;
    }
  }
}

Relay::Relay(client::Descriptor source, int target)
    : source_(std::move(source)), target_(target), is_terminal_(::isatty(target) == 1) {
  ::fcntl(source_.get(), F_SETFL, O_NONBLOCK);
}

bool Relay::pump() {
  std::array<char, chunk_size> chunk;
  const ssize_t size = source_ ? ::read(source_.get(), chunk.data(), chunk.size()) : 0;
  if (size == 0) {
    source_ = {};
  }
  if (size <= 0) {
    return false;
  }
  const std::string_view bytes(chunk.data(), static_cast<std::size_t>(size));
  tail_ += bytes;
  // One byte more than the tail, to know whether it starts a line.
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size + 1));
  pending_ += bytes;
  forward(pending_.rfind('\n') + 1);
  // Of an overlong line one byte is kept back, so that `finish` knows to add a line end.
  forward(pending_.size() > chunk_size ? pending_.size() - 1 : 0);
  return true;
}

void Relay::finish() {
  for (int reads = 0; reads < max_final_reads && pump(); ++reads) {
  }
  pending_ += pending_.empty() ? "" : "\n";
  forward(pending_.size());
}

void Relay::forward(std::size_t size) {
  const std::string_view bytes(pending_.data(), size);
  // A child may print a job's body, whose control characters a terminal would obey.
  is_terminal_ ? write_fully(target_, client::printable(bytes, "\n\t"))
               : write_fully(target_, bytes);
  pending_.erase(0, size);
}

std::string_view Relay::tail() const {
  std::string_view text = tail_;
  if (text.size() > tail_size) {
    const std::size_t line_end = text.find('\n');
    const bool has_more =
        line_end != std::string_view::npos && !client::trimmed(text.substr(line_end)).empty();
    text.remove_prefix(has_more ? line_end + 1 : 1);
  }
  return client::trimmed(text);
}

}  // namespace haricot::command
