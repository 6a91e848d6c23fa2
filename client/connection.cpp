#include "client/connection.hpp"

#include <fmt/format.h>

#include "client/text.hpp"
#include "protocol/options.hpp"

namespace haricot::client {
namespace {

using Kind = Error::Kind;

/// YAML has a lower limit than a body because it takes many times its size once parsed. This still
/// holds the names of 80,000 tubes of the greatest length.
constexpr std::size_t max_document_size = 16 << 20;

}  // namespace

void Connection::open() {
  if (stream_) {
    return;
  }
  try {
    stream_ = std::make_unique<Stream>(address_, options_);
    greet();
  } catch (const Error& error) {
    close();
    if (error.kind() != Kind::connection_lost) {
      throw;
    }
    throw Error(
        Kind::unreachable,
        fmt::format("{}, before any command; it may be at its limit of connections{}", error.what(),
                    address_.transport == Address::Transport::tcp ? ", or expect TLS" : ""));
  }
}

/// Asks first whether the server is Haricot, because beanstalkd would read the body of an unknown
/// command as further commands. The round trip also shows whether the server has dropped the
/// connection, before a put is sent and its outcome becomes unknown.
void Connection::greet() {
  selected_ = "default";
  has_reserved_ = false;
  const Stats stats{document(call("stats", {Status::ok})).map};
  is_haricot_ = stats.text("version").find("+haricot") != std::string_view::npos;
  max_job_size_ = stats.number("max-job-size").value_or(UINT32_MAX);
  for (const std::string& tube : watched) {
    if (tube != "default") {
      call("watch " + tube, {Status::watching});
    }
  }
  if (std::ranges::find(watched, "default") == watched.end()) {
    call("ignore default", {Status::watching});
  }
}

Stream& Connection::stream() {
  open();
  return *stream_;
}

bool Connection::is_haricot() {
  open();
  return is_haricot_;
}

void Connection::require_haricot(std::string_view feature) {
  if (!is_haricot()) {
    throw Error(Kind::unsupported,
                fmt::format("{} needs Haricot, and {} is beanstalkd", feature, address_.text));
  }
}

std::uint64_t Connection::max_job_size() {
  open();
  return max_job_size_;
}

void Connection::select(std::string_view tube) {
  open();
  if (tube != selected_) {
    if (const Reply reply = call(fmt::format("use {}", tube), {Status::using_tube});
        reply.data != tube) {
      reject(fmt::format("USING {} for tube {}", reply.data, tube));
    }
    selected_ = tube;
  }
}

void Connection::send(std::string_view requests) {
  try {
    stream().send(requests);
  } catch (...) {
    close();
    throw;
  }
}

Reply Connection::call(std::string line, Expected expected, std::chrono::milliseconds wait) {
  send(line.append("\r\n"));
  return receive(expected, wait);
}

bool Connection::has_reply() {
  try {
    return !stream().input().empty() || stream_->receive(Clock::now());
  } catch (...) {
    close();
    throw;
  }
}

Reply Connection::receive(Expected expected, std::chrono::milliseconds wait) {
  Reply reply;
  try {
    reply = read_reply(wait);
  } catch (...) {
    close();
    throw;
  }
  if (std::ranges::find(expected, reply.status) != expected.end()) {
    has_reserved_ |= reply.status == Status::reserved;
    return reply;
  }
  if (reply.status == Status::out_of_memory) {
    throw Error(Kind::refused, address_.text +
                                   " refused: it is out of memory or disk, or at a "
                                   "limit such as --max-tubes; its log says which");
  }
  reject(fmt::format("an unexpected {}", protocol::status_word(reply.status)));
}

Reply Connection::read_reply(std::chrono::milliseconds wait) {
  const Stream& source = stream();
  const auto line_end = [&] {
    return source.input().substr(0, protocol::max_status_line).find('\n');
  };
  std::size_t end = line_end();
  if (end == std::string_view::npos) {
    const Deadline deadline =
        after(std::min(wait, wait.max() - options_.reply_timeout) + options_.reply_timeout);
    while ((end = line_end()) == std::string_view::npos) {
      if (source.input().size() >= protocol::max_status_line) {
        reject(quoted(source.input()));
      }
      await(deadline);
    }
  }
  const std::string_view text = source.input().substr(0, end);
  const auto line =
      text.ends_with('\r') ? protocol::parse_reply_line(text.substr(0, end - 1)) : std::nullopt;
  if (!line) {
    reject(quoted(trimmed(text)));
  }
  stream_->consume(end + 1);
  if (!line->bytes) {
    return {line->status, line->number, line->word};
  }
  const std::size_t most = line->status == Status::ok
                               ? std::min(max_document_size, options_.max_reply_size)
                               : options_.max_reply_size;
  if (*line->bytes > most) {
    reject(fmt::format("a reply of {} bytes, over the limit of {}", *line->bytes, most));
  }
  return {line->status, line->number, read_block(*line->bytes)};
}

/// The buffer grows only as bytes arrive, so a false size in a reply cannot exhaust memory.
std::string_view Connection::read_block(std::size_t size) {
  const auto has = [&](std::size_t bytes) {
    return stream_->input().size() >= 2 && stream_->input().size() - 2 >= bytes;
  };
  while (!has(size)) {
    const std::size_t goal = std::min(size, stream_->input().size() + Stream::chunk_size);
    for (const Deadline deadline = after(options_.reply_timeout); !has(goal);) {
      await(deadline);
    }
  }
  const std::string_view input = stream_->input();
  if (input.substr(size, 2) != "\r\n") {
    reject("a block that is longer than it announced");
  }
  stream_->consume(size + 2);
  return input.substr(0, size);
}

void Connection::await(Deadline deadline) {
  if (!stream_->receive(deadline)) {
    throw Error(Kind::connection_lost,
                fmt::format("{} did not reply within {} s", address_.text,
                            protocol::format_seconds(options_.reply_timeout)));
  }
}

protocol::YamlDocument Connection::document(const Reply& reply) {
  auto parsed = protocol::parse_yaml(reply.data);
  if (!parsed) {
    reject("a malformed document");
  }
  return std::move(*parsed);
}

std::uint64_t Connection::count(const Reply& reply) {
  if (!reply.number) {
    reject(fmt::format("{} without its number", protocol::status_word(reply.status)));
  }
  return *reply.number;
}

void Connection::reject(std::string_view what) {
  const std::string message =
      fmt::format("{} sent {}; is it a Haricot or beanstalkd server?", address_.text, what);
  close();
  throw Error(Kind::bad_reply, message);
}

}  // namespace haricot::client
