#include "client/reply_stream.hpp"

#include <fmt/format.h>

#include "client/errors.hpp"
#include "client/text.hpp"
#include "protocol/options.hpp"

namespace haricot::client {
namespace {

/// YAML has a lower limit than a body because it takes many times its size once parsed. This still
/// holds the names of 80,000 tubes of the greatest length.
constexpr std::size_t max_document_size = 16 << 20;

/// A change of leader delays a reply by up to this long, and is no reason to doubt the node.
constexpr std::chrono::seconds first_check{3};
/// Each check costs the node a connection, and many workers may be waiting in a reserve.
constexpr std::chrono::seconds check_interval{10};

}  // namespace

Error bad_reply(const Address& server, std::string_view what) {
  return {Error::Kind::bad_reply,
          fmt::format("{} sent {}; is it a Haricot or beanstalkd server?", server.text, what)};
}

ReplyStream::ReplyStream(const Address& address, const ClientOptions& options,
                         std::function<bool()> is_silent)
    : address_(address),
      options_(options),
      is_silent_(std::move(is_silent)),
      stream_(address, options) {}

void ReplyStream::send(std::string_view requests) {
  stream_.send(requests);
  check_in(first_check);
}

bool ReplyStream::has_reply(Deadline deadline) {
  return !stream_.input().empty() || receive_until(deadline);
}

Reply ReplyStream::receive(std::chrono::milliseconds wait) {
  const auto line_end = [&] {
    return stream_.input().substr(0, protocol::max_status_line).find('\n');
  };
  std::size_t end = line_end();
  if (end == std::string_view::npos) {
    const Deadline deadline =
        after(std::min(wait, wait.max() - options_.reply_timeout) + options_.reply_timeout);
    while ((end = line_end()) == std::string_view::npos) {
      if (stream_.input().size() >= protocol::max_status_line) {
        throw bad_reply(address_, quoted(stream_.input()));
      }
      await(deadline);
    }
  }
  const std::string_view text = stream_.input().substr(0, end);
  const auto line =
      text.ends_with('\r') ? protocol::parse_reply_line(text.substr(0, end - 1)) : std::nullopt;
  if (!line) {
    throw bad_reply(address_, quoted(trimmed(text)));
  }
  stream_.consume(end + 1);
  if (!line->bytes) {
    return {line->status, line->number, line->word};
  }
  const std::size_t most = line->status == Status::ok
                               ? std::min(max_document_size, options_.max_reply_size)
                               : options_.max_reply_size;
  if (*line->bytes > most) {
    throw bad_reply(address_,
                    fmt::format("a reply of {} bytes, over the limit of {}", *line->bytes, most));
  }
  return {line->status, line->number, read_block(*line->bytes)};
}

/// The buffer grows only as bytes arrive, so a false size in a reply cannot exhaust memory.
std::string_view ReplyStream::read_block(std::size_t size) {
  const auto has = [&](std::size_t bytes) {
    return stream_.input().size() >= 2 && stream_.input().size() - 2 >= bytes;
  };
  while (!has(size)) {
    const std::size_t goal = std::min(size, stream_.input().size() + Stream::chunk_size);
    for (const Deadline deadline = after(options_.reply_timeout); !has(goal);) {
      await(deadline);
    }
  }
  const std::string_view input = stream_.input();
  if (input.substr(size, 2) != "\r\n") {
    throw bad_reply(address_, "a block that is longer than it announced");
  }
  stream_.consume(size + 2);
  return input.substr(0, size);
}

void ReplyStream::await(Deadline deadline) {
  if (!receive_until(deadline)) {
    throw Timeout(Error::Kind::connection_lost,
                  fmt::format("{} did not reply within {} s", address_.text,
                              protocol::format_seconds(options_.reply_timeout)));
  }
}

bool ReplyStream::receive_until(Deadline deadline) {
  while (!stream_.receive(std::min(deadline, next_check_))) {
    if (deadline < next_check_ || !is_silent_) {
      return false;
    }
    if (is_silent_()) {
      throw Timeout(Error::Kind::connection_lost, address_.text + " has stopped answering");
    }
    check_in(check_interval);
  }
  check_in(first_check);
  return true;
}

void ReplyStream::check_in(std::chrono::milliseconds time) {
  if (is_silent_) {
    next_check_ = after(time);
  }
}

}  // namespace haricot::client
